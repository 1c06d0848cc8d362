// Replays a week against a pool, in two ways: quickly through the pool's own decisions, and through the whole operator.
import { resized, TUNING, UNUSED, withClaim, withReadyHandle } from '../../../actors/rules/pool/autoscale.js';
import { creations, surplus, type Member, type PoolState } from '../../../actors/rules/pool/plan.js';
import { targetOf, timetableOf } from '../../../actors/rules/pool/target.js';
import type { Pool } from '../../../protocols/api/resources.js';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { THING, thingProvider, World } from '../../support/world.js';
import { DAY, HOUR, MINUTE, PROVISION_MS, START, WEEK, type Week } from './week.js';

/**
 * A hit is a claim that finds a ready handle. Idle time runs from when a handle is ready until it is claimed, and is
 * the whole life of one that is deleted unclaimed.
 */
export class Tally {
  claims = 0;
  hits = 0;
  idleHours = 0;
  discarded = 0;

  claimed(createdAt: number | undefined, now: number): boolean {
    const isHit = createdAt !== undefined && createdAt + PROVISION_MS <= now;
    this.claims++;
    if (isHit) this.hits++;
    if (isHit) this.leftOver(createdAt, now);
    return isHit;
  }

  deleted(createdAt: number, now: number): void {
    this.discarded++;
    this.idleHours += (now - createdAt) / HOUR;
  }

  leftOver(createdAt: number, now: number): void {
    this.idleHours += Math.max(0, now - createdAt - PROVISION_MS) / HOUR;
  }
}

/** A pass follows each claim and each handle that becomes ready, and comes once a minute besides. */
export function replay(spec: Pool['spec'], { claims }: Week, tuning = TUNING, tally = new Tally()): Tally {
  const { autoscale } = spec;
  let state = UNUSED;
  let timetable = timetableOf(spec, START);
  let members: Member[] = [];
  const building: Member[] = [];
  const readyAt = () => (building[0]?.createdAt ?? Infinity) + PROVISION_MS;
  for (
    let now = START, next = 0;
    now < START + WEEK;
    now = Math.min(now + MINUTE, claims[next] ?? Infinity, readyAt())
  ) {
    while (readyAt() <= now) {
      Object.assign(building.shift()!, { isUsable: true, ready: true });
      state = withReadyHandle(state, PROVISION_MS);
    }
    for (; claims[next] === now; next++) {
      const isHit = tally.claimed(members.shift()?.createdAt, now);
      if (autoscale) state = withClaim(state, autoscale, { at: now, isHit }, tuning);
    }
    if (autoscale) state = resized(state, autoscale, now, tuning);
    if (now >= timetable.changesAt) timetable = timetableOf(spec, now);
    const minimum = targetOf(spec, timetable, autoscale && state).size;
    const situation: PoolState = {
      spec,
      minimum,
      members,
      total: 0,
      waiting: 0,
      replacementsDue: 0,
      isBackingOff: false,
    };
    for (const member of surplus(situation)) {
      tally.deleted(member.createdAt, now);
      members = members.filter((other) => other !== member);
      if (!member.isUsable) building.splice(building.indexOf(member), 1);
    }
    for (let left = creations({ ...situation, members }, [], now, Infinity).length; left > 0; left--) {
      const member = { ...NEW_MEMBER, createdAt: now };
      members.push(member);
      building.push(member);
    }
  }
  for (const { createdAt } of members) tally.leftOver(createdAt, START + WEEK);
  return tally;
}

const NEW_MEMBER = { name: '', pool: '', isIgnored: false, hasBuildHash: true, isOutdated: false, isUsable: false };

/** The real actors on the in-memory API server. Each claim is deleted after half an hour. */
export async function replayOnOperator(spec: Pool['spec'], { claims }: Week): Promise<Tally> {
  const world = new World({ poolsIntervalMs: DAY, claimsIntervalMs: DAY, handlesIntervalMs: DAY });
  const { server, clock } = world;
  await world.advance(START - clock.now());
  const tally = new Tally();
  const unbound = new Map<string, number>();
  server.observe(({ type, object }: any) => {
    const { name, deletionTimestamp } = object.metadata;
    if (object.kind === THING.kind && type === 'ADDED') {
      const reference = referenceTo(object);
      const finish = () => server.patch(reference, { status: { phase: 'Ready' } }, { subresource: 'status' });
      clock.after(PROVISION_MS, () => server.get(reference) && finish());
    }
    if (object.kind !== 'ResourceHandle') return;
    const createdAt = unbound.get(name);
    if (type === 'ADDED' && !object.spec.resourceClaim) return void unbound.set(name, clock.now());
    if (object.spec.resourceClaim && (type === 'ADDED' || unbound.delete(name))) tally.claimed(createdAt, clock.now());
    else if (deletionTimestamp && unbound.delete(name)) tally.deleted(createdAt!, clock.now());
  });
  await world.start();
  await world.create('provider', 'thing', thingProvider({ lifespan: { default: '30m' } }));
  await world.create('pool', 'warm', { ...spec, provider: { name: 'thing' } });
  for (const [index, at] of claims.entries()) {
    await world.advance(at - clock.now());
    await world.create('claim', `claim-${index}`, { provider: { name: 'thing' } });
  }
  await world.advance(START + WEEK - clock.now());
  for (const createdAt of unbound.values()) tally.leftOver(createdAt, clock.now());
  await world.stop();
  return tally;
}
