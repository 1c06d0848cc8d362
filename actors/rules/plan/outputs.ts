// What an edit does to a claim's outputs. Only names are given, so that no value has to be masked.
import type { Claim, Handle, State } from '../../../protocols/api/resources.js';
import { attempt, type Problem } from '../problems.js';
import type { Context } from '../provider/context.js';
import { hasOutputs, readsMissingField, renderOutputs } from '../provider/outputs.js';

export interface OutputSide {
  readonly context: Context;
  readonly claim?: Claim;
  readonly handle: Handle;
  readonly states: readonly (State | undefined)[];
}

/** @param makesObjects the edit adds an object, whose status nobody knows yet */
export function outputEffects(
  before: OutputSide,
  after: OutputSide,
  makesObjects: boolean,
): { failing?: Problem; notes: string[] } {
  const [last, next] = [valuesOf(before), valuesOf(after)];
  if (next.problem) {
    const isReady = before.claim?.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
    const mayPass = readsMissingField(next.problem.cause) && (makesObjects || !isReady);
    return { failing: mayPass || next.problem.message === last.problem?.message ? undefined : next.problem, notes: [] };
  }
  const notes = [...new Set([...last.values.keys(), ...next.values.keys()])].flatMap((name) => {
    const [was, is] = [last.values.get(name), next.values.get(name)];
    const change = was === undefined ? 'gain' : is === undefined ? 'lose' : 'get a new value for';
    return was === is
      ? []
      : `Claims of ResourceProvider ${after.claim!.spec.provider?.name} would ${change} the ${name}.`;
  });
  return { notes };
}

/** By `output NAME` or `secret output NAME`. */
function valuesOf({ context, claim, handle, states }: OutputSide): { values: Map<string, string>; problem?: Problem } {
  const provider = claim?.spec.provider && context.provider(claim.spec.provider.name);
  const problems: Problem[] = [];
  const input = { claim, handle, states: states.map((state) => state ?? null) };
  const rendered = hasOutputs(provider) ? attempt(problems, () => renderOutputs(context, provider, input)) : undefined;
  const named = (kind: string, values: Record<string, string> = {}): [string, string][] =>
    Object.entries(values).map(([name, value]) => [`${kind} ${name}`, value]);
  const values = new Map([...named('output', rendered?.outputs), ...named('secret output', rendered?.secretOutputs)]);
  return { values, problem: problems[0] };
}
