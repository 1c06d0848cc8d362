// Asks the API server what it makes of one update, by a dry run of what the operator would send.
import type { Secrets } from '../../../actors/rules/plan/masking.js';
import type { Wanted } from '../../../actors/rules/plan/projection.js';
import { appliedBody } from '../../../actors/rules/update/applied.js';
import { filteredUpdate } from '../../../actors/rules/update/filtered.js';
import { usesApply } from '../../../actors/rules/update/permissions.js';
import type { Names } from '../../../protocols/api/names.js';
import type { State } from '../../../protocols/api/resources.js';
import { ApiError, isForbidden } from '../../../protocols/kubernetes/errors.js';
import { keyOf } from '../../../protocols/kubernetes/object.js';
import type { Cluster, Verdict } from './cluster.js';

export interface Sample {
  readonly state: State;
  readonly wanted: Wanted;
  /** The answer to the dry run that the operator would send first, if any. */
  readonly tried?: State;
  /** The server's words may quote the object. */
  readonly secrets: Secrets;
}

export async function trySample(
  cluster: Cluster,
  names: Names,
  { state, wanted: { provider, definition }, tried, secrets }: Sample,
): Promise<Verdict> {
  const subject = `${state.kind} ${keyOf(state.metadata)}`;
  const notes: string[] = [];
  const onWarning = (text: string): void =>
    void notes.push(`The API server warns of ${subject}: ${secrets.inText(text)}`);
  const answer = await (usesApply(provider)
    ? cluster.dryApply(state, appliedBody(names, definition), onWarning)
    : cluster.dryPatch(state, filteredUpdate(names, provider, state, definition, tried).operations, onWarning));
  if (!(answer instanceof ApiError)) return { notes };
  if (!isAboutTheChange(answer)) return { notes: [...notes, refusalNote(state.kind, answer)] };
  const message = `a dry run of this kind of change, on ${subject}, was refused: ${secrets.inText(answer.message)}`;
  return { notes, refusal: { reason: 'PatchRefused', message } };
}

export function refusalNote(kind: string, { code, reason }: ApiError): string {
  return `A dry run on a ${kind} was refused (${code} ${reason}), so it is uncertain which fields would be removed, and whether the patch would be accepted.`;
}

/** Not about the user's rights, or a passing state. An apply that does not fit the schema is answered with a 500. */
function isAboutTheChange(error: ApiError): boolean {
  if (isForbidden(error)) return !/cannot patch resource/.test(error.message);
  if (/does not support dry run/.test(error.message)) return false;
  return [400, 413, 422].includes(error.code) || /failed to create typed patch object/.test(error.message);
}
