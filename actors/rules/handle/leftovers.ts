// An edit can leave an object or a value in place that nobody asks for any more. Nothing is wrong then, so it is not
// `Degraded`: the condition `UpToDate` is there, and false, for as long as it lasts.
import type { Names } from '../../../protocols/api/names.js';
import type { Reason } from '../../../protocols/api/reasons.js';
import type { Handle, State } from '../../../protocols/api/resources.js';
import { conditionOf, withConditions } from '../../../protocols/kubernetes/conditions.js';
import { keyOf, type Condition, type ObjectReference } from '../../../protocols/kubernetes/object.js';
import type { Wait } from '../problems.js';
import { droppedEntries } from '../provider/dropped.js';
import { succeededEntries } from './succession.js';

const TYPE = 'UpToDate';

/** H18. */
export function keptObjects(
  names: Names,
  handle: Handle,
  outcomes: readonly { readonly reference?: ObjectReference; readonly state?: State }[],
): Wait | undefined {
  const succeeded = succeededEntries(
    names,
    handle,
    outcomes.map(({ reference }) => reference),
  );
  const objects = droppedEntries(names, handle).kept.flatMap((index) => {
    if (succeeded.includes(index)) return [];
    const { reference, state } = outcomes[index] ?? {};
    const { name, provider } = handle.spec.resources?.[index] ?? {};
    return reference && state ? `entry ${name ?? provider?.name} (${reference.kind} ${keyOf(reference)})` : [];
  });
  if (objects.length === 0) return undefined;
  const message =
    `ResourceProvider ${handle.spec.provider?.name} no longer generates ${objects.join(', ')}. ` +
    'What exists is kept as it is, and goes with the handle';
  return { reason: 'ProviderChanged', message };
}

export function leftoversOf({ status }: { status?: { conditions?: Condition<Reason>[] } }): Wait | undefined {
  return conditionOf(status?.conditions, TYPE);
}

export function withLeftovers(
  conditions: readonly Condition<Reason>[] | undefined,
  leftovers: readonly (Wait | undefined)[],
  now: number,
): Condition<Reason>[] | undefined {
  const present = leftovers.filter((one) => one !== undefined);
  if (!present[0]) return conditions?.filter(({ type }) => type !== TYPE);
  const message = present.map((one) => one.message).join('; ');
  return withConditions(conditions, [{ type: TYPE, status: 'False', reason: present[0].reason, message }], now);
}
