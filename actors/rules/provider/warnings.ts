// What the API server has warned of in a provider's objects (P57). It stands on the provider until that is edited.
import type { Reason } from '../../../protocols/api/reasons.js';
import type { Provider } from '../../../protocols/api/resources.js';
import { conditionOf, withConditions } from '../../../protocols/kubernetes/conditions.js';
import type { Condition } from '../../../protocols/kubernetes/object.js';
import type { Warnings } from '../../../protocols/messages/provider.js';
import { shorten } from '../../../protocols/runtime/text.js';

/** A tenant's template can draw any number of warnings, and a condition has room for these. */
const [MAX_WARNINGS, MAX_LENGTH] = [5, 350];

/** The warnings that stand, and then the new ones. */
export function standingWarnings(
  { metadata, status }: Provider,
  ...heard: readonly (Warnings | undefined)[]
): string[] {
  const shown = conditionOf(status?.conditions, 'Degraded');
  const stored = shown && shown.observedGeneration === metadata.generation ? shown.message.split('\n') : [];
  const fresh = heard.flatMap((warnings) => (warnings?.generation === metadata.generation ? warnings!.texts : []));
  const lines = [...stored, ...fresh].map((text) => shorten(text.replace(/\s+/g, ' '), MAX_LENGTH));
  return [...new Set(lines)].slice(0, MAX_WARNINGS);
}

export function withWarnings(
  conditions: readonly Condition<Reason>[],
  { metadata }: Provider,
  texts: readonly string[],
  now: number,
): Condition<Reason>[] {
  if (texts.length === 0) return conditions.filter(({ type }) => type !== 'Degraded');
  const message = texts.join('\n');
  const observedGeneration = metadata.generation;
  return withConditions(
    conditions,
    [{ type: 'Degraded', status: 'True', reason: 'ApiWarning', message, observedGeneration }],
    now,
  );
}

/** Any other warning may quote a value, and so a secret. */
export function namesOnlyAField(text: string): boolean {
  return /^unknown field "[^"]*"$/.test(text);
}
