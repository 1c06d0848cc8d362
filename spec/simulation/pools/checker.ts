// What the settings of pools and providers promise, judged from the stored objects alone.
import type { Change } from '../../../protocols/testing/api/server.js';
import { annotationOf, isLive, KEYS, KINDS, View } from '../claims/catalogue.js';
import type { Stage } from '../scenario.js';
import { SECRET } from './workload.js';

const reasonOf = (object: any, type: string): string | undefined =>
  object.status?.conditions?.find((condition: any) => condition.type === type)?.reason;

/** Without faults, every replica has heard of a change by then. */
const NOTICE_MS = 5000;

export class PoolChecker {
  readonly #stage: Stage;
  readonly #view: View;
  /** By the uid of a pool or provider that is paused. */
  readonly #pausedAt = new Map<string, number>();
  /** The names of handles that have been deleted. */
  readonly #spent = new Set<string>();

  constructor(stage: Stage) {
    this.#stage = stage;
    this.#view = new View(stage.server);
  }

  check({ type, object }: Change): string[] {
    if (object.kind === KINDS.claim.kind) return this.#claimChanged(object);
    const { uid } = object.metadata;
    if (!(object as any).spec?.paused) this.#pausedAt.delete(uid);
    else if (!this.#pausedAt.has(uid)) this.#pausedAt.set(uid, this.#stage.clock.now());
    if (object.kind === KINDS.handle.kind && type === 'DELETED') this.#spent.add(object.metadata.name);
    if (object.kind !== KINDS.handle.kind || type !== 'ADDED') return [];
    // A fault can hold a create back for any length of time.
    return [...this.#handleAdded(object), ...(this.#stage.hasFaults ? [] : this.#builtByMistake(object))];
  }

  unsettled(): string[] {
    const judges = {
      claim: (claim: any) => this.#claim(claim),
      pool: (pool: any) => this.#pool(pool),
      handle: ({ status }: any) => (status?.ready ? undefined : 'is not ready'),
      provider: (provider: any) => (reasonOf(provider, 'Ready') === 'Valid' ? undefined : 'is not Ready'),
    };
    return Object.entries(judges).flatMap(([kind, judge]) =>
      this.#view.all(kind as keyof typeof judges).flatMap((object) => {
        const finding = isLive(object) ? judge(object) : 'is still terminating';
        return finding ? `I5: ${kind} ${object.metadata.name} ${finding}` : [];
      }),
    );
  }

  #handlesOf(pool: string): any[] {
    return this.#view.all('handle').filter(({ spec }) => spec.resourcePool?.name === pool);
  }

  #claimChanged({ metadata, spec, status }: any): string[] {
    if (JSON.stringify(status ?? {}).includes(SECRET)) return [`redactState: claim ${metadata.name} shows the key`];
    const isBypass = status?.resourceHandle && spec.resources?.[0].provider.name === 'vault';
    return isBypass ? [`requireParameters: claim ${metadata.name} lists its resources, and is bound`] : [];
  }

  /** The workload never lowers a cap, so the one in force is the one to judge by. */
  #handleAdded({ metadata, spec }: any): string[] {
    const pool = this.#view.get('pool', spec.resourcePool?.name);
    // No precondition stops a create that is held up until its name has been used and deleted.
    const total =
      pool && this.#handlesOf(pool.metadata.name).filter((one) => !this.#spent.has(one.metadata.name)).length;
    return total > (pool?.spec.maxTotal ?? Infinity)
      ? [`maxTotal: ${metadata.name} is handle ${total} of pool ${pool.metadata.name}`]
      : [];
  }

  #builtByMistake(handle: any): string[] {
    const {
      metadata: { name },
      spec,
    } = handle;
    const now = this.#stage.clock.now();
    const sources = [this.#view.get('pool', spec.resourcePool?.name), this.#view.get('provider', spec.provider?.name)];
    const paused = sources.find((one) => (this.#pausedAt.get(one?.metadata.uid) ?? now) < now - NOTICE_MS);
    if (paused) return [`PL20: ${name} was built while ${paused.kind} ${paused.metadata.name} was paused`];
    const claim = this.#view.get('claim', spec.resourceClaim?.name);
    const isOver = Date.parse(claim?.status?.cappedPool?.awaitedUntil) <= now + this.#stage.skewMs;
    const wasWaiting =
      claim &&
      claim.metadata.uid === annotationOf(handle, KEYS.claimUid) &&
      reasonOf(claim, 'Bound') === 'WaitingForPool';
    return wasWaiting && !isOver ? [`PL21: ${name} was built for ${claim.metadata.name}, which waited for a cap`] : [];
  }

  #claim(claim: any): string | undefined {
    const { spec, status } = claim;
    if (status?.resourceHandle) return status.ready ? undefined : 'is not ready';
    if (spec.resources?.[0].provider.name === 'vault') return undefined;
    const pool = this.#view.get('pool', annotationOf(claim, KEYS.poolName));
    if (pool?.spec.maxTotal === undefined) return 'has no handle';
    const fits = (spec.provider?.parameterValues ?? spec.resources[0].template.spec).size === 1;
    const reason = reasonOf(claim, 'Bound');
    if (reason !== (fits ? 'WaitingForPool' : 'PoolMismatch')) return `shows ${reason}`;
    const { name } = pool.metadata;
    const isFull = this.#handlesOf(name).length >= pool.spec.maxTotal && this.#view.membersOf(name).length === 0;
    return !fits || isFull ? undefined : 'waits, though its pool could serve it';
  }

  #pool(pool: any): string | undefined {
    const { metadata, spec, status } = pool;
    const members = this.#view.membersOf(metadata.name);
    const total = this.#handlesOf(metadata.name).length;
    const isFull = total >= (spec.maxTotal ?? Infinity);
    if (members.length < spec.minAvailable && !isFull) return `has ${members.length} of ${spec.minAvailable} members`;
    if (members.length > (spec.maxAvailable ?? Infinity)) return `has ${members.length} members, above maxAvailable`;
    const ordinary = members.filter((member) => !member.metadata.labels[KEYS.scalingName]);
    if (spec.deleteSurplus && ordinary.length > spec.minAvailable) return 'keeps a surplus';
    if (spec.maxTotal !== undefined && status?.total !== total) return 'shows a wrong total';
    const outdated = members.filter((member) => this.#isOutdated(pool, member)).length;
    if (status?.outdated < outdated) return `shows ${status.outdated} of ${outdated} outdated members`;
    // A handle that was stamped just before a change may get its object just after it, and counts until it is replaced.
    if (status?.outdated > outdated && spec.updateStrategy && reasonOf(pool, 'UpToDate') !== 'NoRoom')
      return 'counts a current member as outdated';
    const { maxUnavailable } = spec.updateStrategy ?? {};
    const hasNoRoom = maxUnavailable === 0 && (isFull || members.length === spec.maxAvailable);
    return outdated > 0 && spec.updateStrategy && !hasNoRoom ? 'keeps an outdated member' : undefined;
  }

  /** By what its Thing holds. */
  #isOutdated({ spec }: any, member: any): boolean {
    const [thing] = this.#view.thingsOf(member);
    const { override } = this.#view.get('provider', spec.provider.name).spec;
    return thing?.spec.image !== override.spec?.image || thing?.metadata.labels?.round !== spec.resourceLabels?.round;
  }
}
