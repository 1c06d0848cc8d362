// I1 to I4 and I6 to I8, judged on each change as the API server stores it. It knows nothing of how the actors decide.
import type { Change } from '../../../protocols/testing/api/server.js';
import type { Stage } from '../scenario.js';
import { annotationOf, BACKED_UP, endOf, FIRST_UID, isLive, KEYS, KINDS, lifeOf, THING, View } from './catalogue.js';

/** What is known of a claim, across restores. */
export interface ClaimLife {
  readonly name: string;
  /** The version at which it first appeared. */
  readonly since: number;
  /** The handle that it committed to. */
  handle?: HandleLife;
  /** The latest end that its present request was granted. */
  granted?: number;
  /** The end that it asks for, and since when. */
  request?: { readonly end: number; readonly at: number };
  /** Deleted, terminating or detached. */
  hasLetGo?: boolean;
  hasBeenDone?: boolean;
  /** It came from a backup that is older than its first write, so nothing in it points to a handle. */
  isRestoredBlank?: boolean;
}

/** What is known of a handle, across restores. */
export interface HandleLife {
  readonly name: string;
  /** The version at which it was bound, and the claim that was named. */
  binding?: { readonly since: number; readonly name: string; readonly life?: ClaimLife };
  /** The claim that committed to it. */
  holder?: ClaimLife;
  hasProvisioned?: boolean;
  /** The uids of the objects that were there for it before it ended. */
  things?: Set<string>;
  /** Deleted or terminating. */
  hasEnded?: boolean;
  /** Its claim was deleted while it was in a backup. The claim then takes the objects along, and cannot see it return. */
  isForsaken?: boolean;
}

/** A pool may act on its last spec for as long as the watch takes to show the next. */
const SPEC_LAG_MS = 500;

export class Checker {
  /** By every uid that they have had. */
  readonly claims = new Map<string, ClaimLife>();
  /** By name. */
  readonly handles = new Map<string, HandleLife>();
  readonly #stage: Stage;
  readonly #view: View;
  /** Minimums that pools have had until a moment ago. */
  readonly #formerMinimums: { pool: string; minimum: number; until: number }[] = [];
  /** The uids of objects that a replica created while their handle was not there. */
  readonly #late = new Set<string>();
  /** By uid: the handles made for a scaling, less those discarded as unhealthy. */
  readonly #scaled = new Map<string, number>();
  #breaches: string[] = [];

  constructor(stage: Stage) {
    this.#stage = stage;
    this.#view = new View(stage.server);
  }

  check(change: Change): string[] {
    this.#breaches = [];
    const { kind } = change.object;
    if (kind === KINDS.claim.kind) this.#claim(change, change.object, change.previous);
    else if (kind === KINDS.handle.kind) this.#handle(change, change.object, change.previous);
    else if (kind === THING.kind) this.#thing(change, change.object);
    else if (kind === KINDS.pool.kind && change.previous) this.#poolChanged(change.previous);
    return this.#breaches;
  }

  #require(holds: unknown, breach: string): void {
    if (!holds) this.#breaches.push(breach);
  }

  /** Whether some replica's clock may show that time. */
  #hasCome(instant: number): boolean {
    return instant <= this.#stage.clock.now() + this.#stage.skewMs;
  }

  #claim(change: Change, claim: any, before: any): void {
    const { name, uid, resourceVersion } = claim.metadata;
    const life: ClaimLife = this.claims.get(lifeOf(claim)) ?? { name, since: Number(resourceVersion) };
    this.claims.set(uid, life);
    if (annotationOf(claim, FIRST_UID) && !annotationOf(claim, KEYS.claimInitTimestamp)) life.isRestoredBlank = true;
    if (endOf(claim.spec) !== endOf(before?.spec)) life.granted = undefined;
    if (endOf(claim.spec) !== life.request?.end) life.request = { end: endOf(claim.spec), at: this.#stage.clock.now() };
    const [was, is] = [before, claim].map((side) => side?.status?.resourceHandle?.name);
    this.#require(!was || was === is, `I2: claim ${name} committed to ${was}, and now names ${is}`);
    if (is && !was && change.client) {
      this.#require(claim.metadata.finalizers?.length, `O21: claim ${name} committed without its finalizer`);
      this.#require(annotationOf(claim, KEYS.claimInitTimestamp), `O21: claim ${name} committed uninitialised`);
      this.#commit(life, this.handles.get(is));
    }
    life.hasBeenDone ||= claim.status?.resources?.[0]?.state?.status?.phase === 'Done';
    if (claim.status?.resourceHandle?.detached && !life.hasLetGo) {
      this.#require(claim.spec.autoDetach && life.hasBeenDone, `I4: claim ${name} was detached without cause`);
      life.hasLetGo = true;
    }
    if (!endsIt(change)) return;
    const hasCause = claim.status?.resourceHandle?.detached
      ? this.#hasCome(endOf(claim.status))
      : life.handle?.hasEnded ||
        (claim.spec.autoDelete && life.hasBeenDone) ||
        (!is && this.#hasCome(endOf(claim.spec)));
    this.#require(!change.client || hasCause, `I4: claim ${name} was deleted while it still held ${life.handle?.name}`);
    life.hasLetGo = true;
    if (life.handle && !this.#view.get('handle', life.handle.name)) life.handle.isForsaken = true;
  }

  #commit(claim: ClaimLife, handle: HandleLife | undefined): void {
    const subject = `claim ${claim.name} committed to ${handle?.name}`;
    const { binding, holder } = handle ?? {};
    if (binding?.name !== claim.name) return this.#require(false, `I1: ${subject}, which was not bound to it`);
    const isInherited = binding.since < claim.since || [binding.life, holder].some((one) => one && one !== claim);
    this.#require(!isInherited, `I3: ${subject}, which was bound to an earlier claim of that name`);
    // Only a restore without status makes a claim commit twice.
    const earlier = claim.handle;
    this.#require(!earlier || earlier === handle || earlier.hasEnded, `I2: ${subject}, and before to ${earlier?.name}`);
    claim.handle = handle;
    handle!.holder = claim;
  }

  #handle(change: Change, handle: any, before: any): void {
    const { name, resourceVersion } = handle.metadata;
    const named = handle.spec.resourceClaim?.name;
    // A pool's create can arrive after its retry has made the handle, and that has been used and deleted.
    const isNewMember = change.type === 'ADDED' && !annotationOf(handle, FIRST_UID) && !named;
    const life: HandleLife = (!isNewMember && this.handles.get(name)) || { name };
    this.handles.set(name, life);
    const recorded = this.claims.get(annotationOf(handle, KEYS.claimUid) ?? '');
    if (named) life.binding ??= { since: Number(resourceVersion), name: named, life: recorded };
    if (life.binding) {
      const isSame = named === life.binding.name && (!recorded || recorded === life.binding.life);
      this.#require(
        isSame,
        `I1: handle ${name} was bound to claim ${life.binding.name}, and now to ${named ?? 'none'}`,
      );
    }
    const { holder } = life;
    const claim = holder && this.#view.get('claim', holder.name);
    if (claim && this.claims.get(claim.metadata.uid) === holder && endOf(claim.spec) === endOf(handle.spec))
      holder!.granted = endOf(handle.spec);
    if (isNewMember) this.#memberAdded(handle);
    if (change.type === 'DELETED' && change.client) this.#handleGone(handle);
    if (!endsIt(change)) return;
    life.hasEnded = true;
    if (change.client) this.#handleDeleted(life, before);
  }

  #handleDeleted({ name, binding, holder, hasProvisioned }: HandleLife, handle: any): void {
    const scaling = annotationOf(handle, KEYS.scalingUid);
    if (!binding && scaling) this.#scaled.set(scaling, this.#scaled.get(scaling)! - 1);
    const claim = holder ?? binding?.life;
    if (!claim || claim.hasLetGo) return;
    const hasLost = (claim.handle ? claim.handle.name !== name : claim.isRestoredBlank) && !hasProvisioned;
    const granted = holder?.granted === Infinity ? undefined : holder?.granted;
    const hasExpired = this.#hasCome(endOf(handle.spec)) && this.#hasCome(granted ?? 0);
    this.#require(hasLost || hasExpired, `I4: handle ${name} was deleted while claim ${claim.name} still held it`);
    // No provider here has a limit, so every request that came before the old end was valid.
    const { end = Infinity, at = Infinity } = holder?.request ?? {};
    const wasExtended = end !== Infinity && !this.#hasCome(end) && at < endOf(handle.spec) - this.#stage.skewMs;
    this.#require(!wasExtended, `I7: handle ${name} was deleted before the end that claim ${claim.name} had asked for`);
  }

  /** An object that was created late is the sweep's to report. */
  #handleGone(handle: any): void {
    const { name } = handle.metadata;
    const known = this.handles.get(name)!.things;
    const left = this.#view
      .thingsOf(handle)
      .find(
        ({ metadata }) =>
          known?.has(metadata.uid) &&
          handle.status?.resources?.some(({ reference }: any) => reference?.name === metadata.name),
      );
    this.#require(!left, `I8: ${left?.metadata.name} has outlived handle ${name}`);
  }

  /** Whether a claim or a handle lacks its other half, for good. */
  isAlone(object: any): boolean {
    if (object.kind === KINDS.claim.kind) return this.claims.get(object.metadata.uid)!.handle?.hasEnded ?? true;
    const { holder, binding } = this.handles.get(object.metadata.name)!;
    const claim = holder ?? binding?.life;
    return (
      !claim || claim.hasLetGo === true || (claim.handle !== undefined && claim.handle.name !== object.metadata.name)
    );
  }

  #thing(change: Change, thing: any): void {
    const handle = this.handles.get(annotationOf(thing, KEYS.handleName) ?? '');
    if (handle && change.type === 'ADDED' && !handle.hasEnded) (handle.things ??= new Set()).add(thing.metadata.uid);
    if (!change.client || !handle) return;
    const { name, uid } = thing.metadata;
    const isAway = !this.#view.get('handle', handle.name);
    if (change.type === 'ADDED' && isAway) this.#late.add(uid);
    if (endsIt(change)) {
      // While its handle is still in the backup, a late create is swept.
      const hasEnded = handle.hasEnded || handle.isForsaken || (isAway && this.#late.has(uid));
      return this.#require(hasEnded, `I4: ${name} was deleted while ${handle.name} held it`);
    }
    const claim = annotationOf(thing, KEYS.claimName);
    if (!claim || change.type === 'DELETED') return;
    handle.hasProvisioned = true;
    const breach = `I2: ${handle.name} provisioned ${name} for claim ${claim}, which has not committed to it`;
    this.#require(handle.holder?.name === claim, breach);
  }

  #poolChanged({ metadata, spec }: any): void {
    const until = this.#stage.clock.monotonic() + SPEC_LAG_MS;
    this.#formerMinimums.push({ pool: metadata.name, minimum: spec.minAvailable ?? 0, until });
  }

  #memberAdded(handle: any): void {
    const pool = handle.spec.resourcePool?.name;
    if (this.#stage.hasFaults || !pool) return;
    const uid = annotationOf(handle, KEYS.scalingUid);
    if (uid) {
      const made = (this.#scaled.get(uid) ?? 0) + 1;
      const scaling = this.#view.all('scaling').find(({ metadata }) => metadata.uid === uid);
      this.#scaled.set(uid, made);
      return this.#require(made <= (scaling?.spec.count ?? made), `I6: a scaling of ${pool} got ${made} handles`);
    }
    const now = this.#stage.clock.monotonic();
    const former = this.#formerMinimums.filter((one) => one.pool === pool && one.until >= now);
    const most = Math.max(this.#view.get('pool', pool)?.spec.minAvailable ?? 0, ...former.map((one) => one.minimum));
    const members = this.#view.membersOf(pool).length;
    this.#require(members <= most, `I6: pool ${pool} has ${members} members, and a minimum of ${most}`);
  }
}

/** Whether this is the change by which an object is deleted. A finalizer may keep it a while longer. */
export function endsIt({ type, object, previous }: Change): boolean {
  return isLive(previous) && (type === 'DELETED' || !isLive(object)) && !annotationOf(object, BACKED_UP);
}
