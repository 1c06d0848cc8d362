// Builds one warm handle of a pool.
import { drawHandleName } from '../../../actors/rules/handle/spec.js';
import { trialMember } from '../../../actors/rules/pool/buildable.js';
import type { Pool } from '../../../protocols/api/resources.js';
import { keyOf } from '../../../protocols/kubernetes/object.js';
import { seededRandom } from '../../../protocols/runtime/random.js';
import { RANDOM_NOTE, type Rendered } from './claim.js';
import { faultIn, renderEntries, type Surroundings } from './entries.js';
import { standIn, standInUid } from './inputs.js';

export function renderPool(pool: Pool, surroundings: Surroundings): Rendered {
  const subject = `${pool.kind} ${keyOf(pool.metadata)}`;
  const notes = new Set<string>();
  const seed = standIn(subject);
  const context = { ...surroundings.context, seed, onRandom: () => void notes.add(RANDOM_NOTE) };
  try {
    const name = drawHandleName(seededRandom(parseInt(seed.slice(0, 8), 16)));
    const handle = trialMember(context, pool, name, standInUid(subject));
    const entries = renderEntries({ ...surroundings, context }, undefined, handle);
    return { subject, notes: [...notes], entries };
  } catch (error) {
    return { subject, notes: [], entries: [], error: faultIn(error) };
  }
}
