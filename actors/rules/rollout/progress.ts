// Whether a handle has taken a promotion well (P61).
import type { Names } from '../../../protocols/api/names.js';
import type { Handle } from '../../../protocols/api/resources.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';

/** Undefined if the operator has reconciled it on its revisions, and it is ready with nothing wrong. */
export function whyUnsettled({ keys }: Names, { metadata, status }: Handle): string | undefined {
  if (status?.revisions !== metadata.annotations?.[keys.revisions]) return 'the operator has not reconciled it yet';
  const [degraded, ready] = ['Degraded', 'Ready'].map((type) => conditionOf(status?.conditions, type));
  if (degraded) return degraded.message;
  return ready?.status === 'True' ? undefined : (ready?.message ?? 'it is not ready');
}

/** One handle goes first, so that a revision which breaks everything breaks one environment. */
export function stepsOf<T>(handles: readonly T[], batch?: number): T[][] {
  const steps: T[][] = [];
  for (let done = 0; done < handles.length; done += steps.at(-1)!.length)
    steps.push(handles.slice(done, done + (batch ?? (done === 0 ? 1 : Math.ceil(handles.length / 10)))));
  return steps;
}
