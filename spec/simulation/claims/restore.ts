// Restores from a backup (O20): objects come back under new uids, with or without their status.
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import type { Stage, Step } from '../scenario.js';
import { annotationOf, BACKED_UP, FIRST_UID, isLive, KEYS, lifeOf, View } from './catalogue.js';
import type { Checker } from './checker.js';

/** @param missing the names of the claims whose restore is under way, which no user takes meanwhile */
export function restoreSteps(stage: Stage, checker: Checker, missing: Set<string>): Record<string, Step> {
  const { server, clock, dice } = stage;
  const view = new View(server);

  /** A claim without its status knows its handle by the init timestamp, which therefore has to be in the past, and unique. */
  function isRestorable(claim: any): boolean {
    const initialised = annotationOf(claim, KEYS.claimInitTimestamp);
    if (claim.metadata.labels?.[KEYS.ignore] || Date.parse(initialised!) > clock.now() - 1000) return false;
    const [first, second] = view
      .all('handle')
      .filter((handle) => isLive(handle) && handle.spec.resourceClaim?.name === claim.metadata.name)
      .filter((handle) => annotationOf(handle, KEYS.claimInitTimestamp) === initialised);
    const isItsOwn = (handle: any) =>
      checker.handles.get(handle.metadata.name)!.binding!.life === checker.claims.get(claim.metadata.uid);
    return !first || (!second && isItsOwn(first));
  }

  /** A detached claim is nothing but its status. */
  const keepsStatus = (object: any, withStatus: boolean): boolean =>
    object.status && (withStatus || object.status.resourceHandle?.detached);

  function remove(object: any): void {
    server.patch(referenceTo(object), { metadata: { annotations: { [BACKED_UP]: 'true' }, finalizers: null } });
    server.delete(referenceTo(object));
  }

  function bringBack(object: any, withStatus: boolean, labels: object = {}): void {
    const { name, namespace, generateName, finalizers, annotations } = object.metadata;
    const metadata = {
      ...{ name, namespace, generateName, finalizers },
      labels: { ...object.metadata.labels, ...labels },
      annotations: { ...annotations, [FIRST_UID]: lifeOf(object) },
    };
    server.create({ ...object, metadata });
    if (keepsStatus(object, withStatus))
      server.patch(referenceTo(object), { status: object.status }, { subresource: 'status' });
  }

  /** With the operator stopped. The managed objects are restored too, or have been there all along. */
  function restoreAll(): void {
    if (missing.size > 0 || !view.all('claim').every(isRestorable)) return;
    const withStatus = dice.chance(0.5);
    const kinds = dice.chance(0.5) ? (['claim', 'handle'] as const) : (['thing', 'claim', 'handle'] as const);
    stage.note(`restoring each ${kinds.join(', ')} ${withStatus ? 'with' : 'without'} status`);
    stage.whileStopped(() => {
      const backup = kinds.flatMap((kind) => view.all(kind)).filter(isLive);
      backup.forEach(remove);
      for (const object of backup) bringBack(object, withStatus);
    });
  }

  function pairs(): any[][] {
    return view
      .all('claim')
      .filter((claim) => isRestorable(claim) && !missing.has(claim.metadata.name))
      .map((claim) => [claim, view.get('handle', claim.status?.resourceHandle?.name)])
      .filter(([claim, handle]) => isLive(claim) && isLive(handle) && !handle.metadata.labels?.[KEYS.ignore]);
  }

  /** While the operator runs, and with no precaution: each half comes back at a time of its own. */
  function restoreInAnyOrder(): void {
    const withStatus = dice.chance(0.5);
    // A cold handle that has yet to get all its objects cannot tell that it was restored.
    const backup = pairs().filter(([, handle]) => annotationOf(handle, KEYS.handleUid) === handle.metadata.uid);
    // A lone claim without its status waits only so long.
    const spanMs = withStatus ? dice.pick([3000, 60_000]) : 15_000;
    stage.note(`restoring ${backup.length} pairs within ${spanMs} ms, ${withStatus ? 'with' : 'without'} status`);
    for (const pair of backup) {
      const { name } = pair[0].metadata;
      let left = pair.length;
      missing.add(name);
      pair.forEach(remove);
      for (const object of pair)
        clock.after(dice.int(1, spanMs), () => (bringBack(object, withStatus), --left === 0 && missing.delete(name)));
    }
  }

  /** While the operator runs, under the label `ignore`, which then comes off in either order. */
  function restorePair(): void {
    const pair = dice.pick(pairs());
    if (!pair) return;
    const withStatus = dice.chance(0.5);
    stage.note(`restoring claim ${pair[0].metadata.name} and its handle ${withStatus ? 'with' : 'without'} status`);
    if (dice.chance(0.5)) pair.reverse();
    pair.forEach(remove);
    for (const object of pair) {
      bringBack(object, withStatus, { [KEYS.ignore]: 'true' });
      const reference = referenceTo(object);
      clock.after(dice.span(1, 3000), () => {
        if (server.get(reference)) server.patch(reference, { metadata: { labels: { [KEYS.ignore]: null } } });
      });
    }
  }

  return {
    restoreAll: { weight: 0.5, isFault: true, run: restoreAll },
    restoreInAnyOrder: { weight: 1.5, isFault: true, run: restoreInAnyOrder },
    restorePair: { weight: 1.5, isFault: true, run: restorePair },
  };
}
