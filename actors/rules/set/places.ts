// A capped pool keeps the place of a seat that is being replaced, until the new seat is in its queue (B7).
import type { ClaimSet } from '../../../protocols/api/claim-set.js';
import type { Names } from '../../../protocols/api/names.js';
import { poolSubject } from '../access/terms.js';
import { isActive } from './ownership.js';

const PREFIX = poolSubject('');

/** The pools in which the set has places kept. */
export function poolsKeepingPlaces(names: Names, set: ClaimSet | undefined): string[] {
  const caps = set?.status?.vacated && isActive(names, set) ? (set.status.caps ?? []) : [];
  // The cap of a pool's `maxClaims` goes on to name a namespace.
  return caps
    .filter((id) => id.startsWith(PREFIX))
    .map((id) => id.slice(PREFIX.length))
    .filter((name) => !name.includes(' '));
}
