// Provisioning is a function of what it reads. Once it has found nothing to do, and no template has read the clock,
// later reconciles only check that they would read the very same. They trust no wake-up, so they still catch a missed one.
import type { Claim } from '../../protocols/api/resources.js';
import { recordedReferences } from '../rules/handle/references.js';
import type { EntryOutcome } from '../rules/handle/status.js';
import type { Requester } from '../rules/provider/definition.js';
import type { HandleTurn } from './memory.js';
import type { HandleServices } from './services.js';

/** Undefined unless every entry has an object that a watch keeps current. */
function inputsOf(
  { replica, objects }: HandleServices,
  { object: handle, memory }: HandleTurn,
  claim: Claim | undefined,
): unknown[] | undefined {
  const states = recordedReferences(handle).map((reference) =>
    reference && objects.isWatched(reference) ? objects.peek(reference) : undefined,
  );
  if (states.includes(undefined)) return undefined;
  const providers = memory.providers.map((name) => replica.providers.get(replica.key(name)));
  return [handle, claim, ...states, ...providers];
}

function areSame(a: readonly unknown[], b: readonly unknown[] | undefined): boolean {
  return a.length === b?.length && a.every((input, index) => input === b[index]);
}

export async function isAtRest(services: HandleServices, turn: HandleTurn, claim: Claim | undefined): Promise<boolean> {
  const { rest } = turn.memory;
  if (!rest || !areSame(rest.inputs, inputsOf(services, turn, claim))) return false;
  // A failure is the full reconcile's to report.
  const requester = claim && (await services.requesters.of(claim.metadata.namespace!).catch(() => null));
  return requester === rest.requester;
}

/** Ends the rest. Calling the result after the reconcile begins another, if the reconcile changed nothing and left nothing to do. */
export function beginFullPass(
  services: HandleServices,
  turn: HandleTurn,
  claim: Claim | undefined,
): (outcomes: readonly EntryOutcome[], requester: Requester | undefined) => void {
  const [inputs, wakesAt] = [inputsOf(services, turn, claim), turn.wakesAt];
  turn.memory.rest = undefined;
  return (outcomes, requester) => {
    const isComplete = outcomes.every(({ state, waitingFor }) => state && !waitingFor);
    const isIdle = isComplete && !turn.warnings && turn.wakesAt === wakesAt;
    if (inputs && isIdle && areSame(inputs, inputsOf(services, turn, claim))) turn.memory.rest = { inputs, requester };
  };
}
