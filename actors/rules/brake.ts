// The brake on deletions that nobody asked for. A claim without its handle, or a handle without its claim, is either a
// stray or one half of a restore. A lone one goes after a moment. Many at once are held, until each has its other half
// back or an administrator releases them (H15, C27). The hold is an annotation, so every replica and restart sees it.
import type { Names } from '../../protocols/api/names.js';
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import { withMetadata } from '../../protocols/kubernetes/metadata.js';
import {
  isTerminating,
  keyOf,
  type KubernetesObject,
  type ObjectReference,
} from '../../protocols/kubernetes/object.js';
import { wasRestored } from './handle/pairing.js';
import { recordedReferences } from './handle/references.js';
import type { Wait } from './problems.js';
import { lifespanMs } from './provider/lifespan.js';

/** This many missing halves at once engage the brake. */
export const BRAKE_THRESHOLD = 3;
/** How long a stray waits for others, to tell it from the first of many. */
export const STRAY_GRACE_MS = 5000;
/** How long something that was restored waits for a part that can also be built anew. */
export const RESTORE_GRACE_MS = 20_000;

export type BrakeMark = 'held' | 'released';

export function brakeMarkOf(names: Names, { metadata }: KubernetesObject): BrakeMark | undefined {
  const mark = metadata.annotations?.[names.keys.brake];
  return mark === undefined ? undefined : mark === 'released' ? mark : 'held';
}

export function withBrakeMark<T extends KubernetesObject>(names: Names, object: T, mark: BrakeMark | undefined): T {
  return withMetadata(object, { annotations: { [names.keys.brake]: mark } });
}

/** Whether the brake is engaged, given the marks of all that lack their other half. */
export function isEngaged(marks: Iterable<BrakeMark | undefined>): boolean {
  let count = 0;
  for (const mark of marks) if (mark === 'held' || (mark === undefined && ++count >= BRAKE_THRESHOLD)) return true;
  return false;
}

/**
 * No claim, whatever it asked for, could keep the handle past this time: a `maximum` runs from before the handle's end.
 * So a tenant who engages the brake on purpose cannot keep an environment for good.
 */
export function endOfHold({ spec: { lifespan } }: Handle): number | undefined {
  const end = instantOf(lifespan?.end);
  // One that is a template may give more with the claim than without it.
  const maximum = lifespanMs(lifespan?.maximum ?? '');
  return end !== undefined && maximum ? end + maximum : undefined;
}

export function heldBecause(cause: string): Wait {
  const message = `${cause}. Nothing is deleted, in case that is a mistake or a restore is under way. It goes on when both halves are back, or when an administrator runs "poolkeeper brake release"`;
  return { reason: 'Held', message };
}

/** What an administrator needs to know of something that is held. */
export interface Held {
  readonly kind: string;
  readonly name: string;
  /** As `namespace/name`. */
  readonly claim: string;
  readonly missing: string;
  readonly objects: readonly ObjectReference[];
  readonly onRelease: string;
}

export function heldOf(names: Names, object: Claim | Handle): Held | undefined {
  if (brakeMarkOf(names, object) !== 'held' || isTerminating(object)) return undefined;
  const { kind, metadata } = object;
  const held = (claim: string, missing: string, references: (ObjectReference | undefined)[], goes?: string): Held => {
    const objects = references.flatMap((reference) => reference ?? []);
    const going = [goes, ...objects.map((one) => `${one.kind} ${keyOf(one)}`)].join(', ');
    return {
      kind,
      name: metadata.name,
      claim,
      missing,
      objects,
      onRelease: goes ? `deletes ${going}` : 'gets a new handle',
    };
  };
  if (kind === names.kinds.handle.kind) {
    const handle = object as Handle;
    return held(
      keyOf(handle.spec.resourceClaim ?? metadata),
      'the claim',
      recordedReferences(names, handle),
      `handle ${metadata.name}`,
    );
  }
  const { resourceHandle, resources = [] } = (object as Claim).status ?? {};
  const missing = resourceHandle ? `handle ${resourceHandle.name}` : 'its handle';
  return held(
    keyOf(metadata),
    missing,
    resources.map(({ reference }) => reference),
    resourceHandle && 'the claim',
  );
}

/** A claim that came from a backup without its status. Its handle may be still to come. */
export function awaitsRestore(names: Names, claim: Claim): boolean {
  const { provider, resources, resourceHandle } = claim.status ?? {};
  return !provider && !resources && !resourceHandle && !isTerminating(claim) && wasRestored(names, claim);
}
