// A reference is stored before its object is created. A member that is created with its first one saves that write (H21).
import type { Handle } from '../../../protocols/api/resources.js';
import { equal } from '../../../protocols/json/value.js';
import { toTimestamp, type ObjectReference } from '../../../protocols/kubernetes/object.js';
import { regenerated } from '../handle/entries.js';
import { attempt } from '../problems.js';
import { providerOfEntry, type Context } from '../provider/context.js';
import { buildDefinition, referenceOf } from '../provider/definition.js';
import { isSkipped, waitsForClaim } from '../provider/objects.js';

/**
 * Undefined if the first entry has to wait, fails to render, or is named after something that a handle has only once it
 * is stored: two trials that differ in its uid, its age and its random values then disagree.
 */
export function firstReferenceOf(context: Context, draft: Handle): ObjectReference | undefined {
  const [one, other] = ['1f0c7a52-93be-4d68-a7e1-5b2c8d4f6093', 'e8b39d47-26a1-4c05-9f7d-c0e6a1b3745a'].map(
    (uid, index) => {
      const metadata = { ...draft.metadata, uid, creationTimestamp: toTimestamp(context.now + 1000 * index) };
      return attempt([], () => trial({ ...context, seed: uid }, { ...draft, metadata }));
    },
  );
  return equal(one, other) ? one : undefined;
}

function trial(context: Context, stored: Handle): ObjectReference | undefined {
  const { handle } = regenerated(context, stored, undefined);
  const [provider, entry] = [providerOfEntry(context, handle, 0), handle.spec.resources![0]!];
  if (waitsForClaim(provider, entry) || isSkipped(entry) || provider.spec.linkedResourceProviders?.length)
    return undefined;
  const input = { handle, index: 0, states: [], references: [], fixed: false, variables: {} };
  return referenceOf(buildDefinition(context, input));
}
