// Whether a claim's values have reached the objects of a provider with `spec.objects`. Until then nothing is ready (P67).
import { createHash } from 'node:crypto';
import type { Claim, Entry, Handle } from '../../../protocols/api/resources.js';
import { canonical, equal } from '../../../protocols/json/value.js';
import { isObjectEntry } from '../provider/objects.js';

/** What an entry's status records once its object has been written with the entry's values. */
export function valuesHashOf(entry: Entry): string | undefined {
  if (!isObjectEntry(entry)) return undefined;
  return createHash('sha256')
    .update(canonical(entry.template ?? {}))
    .digest('base64url')
    .slice(0, 10);
}

/** The status calls an object ready that was built with other values, as just after a warm handle has been bound. */
export function hasStaleVerdict({ spec, status }: Handle): boolean {
  return (spec.resources ?? []).some((entry, index) => {
    const { ready, valuesHash } = status?.resources?.[index] ?? {};
    return ready !== false && valuesHash !== valuesHashOf(entry);
  });
}

/** The claim has accepted values that its handle has not taken yet. */
export function isBehindClaim({ spec }: Handle, { status }: Claim): boolean {
  return (
    (spec.resources ?? []).some(isObjectEntry) &&
    !equal(spec.provider?.parameterValues ?? {}, status?.provider?.parameterValues ?? {})
  );
}
