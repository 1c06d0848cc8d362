// A set's counts and conditions (B9).
import type { ClaimSet, ClaimSetStatus } from '../../../protocols/api/claim-set.js';
import { conditionsWithMissingPools } from '../../../protocols/api/missing-pools.js';
import type { Names } from '../../../protocols/api/names.js';
import { knownReason, type Reason } from '../../../protocols/api/reasons.js';
import { conditionOf, withConditions, type Verdict } from '../../../protocols/kubernetes/conditions.js';
import type { Wait } from '../problems.js';
import { whyNeverFits } from './caps.js';
import type { SetFacts } from './plan.js';
import { hasEnded, hasStarted, type Seat } from './seats.js';

/** What is in the way, besides the seats themselves. */
export interface Obstacles {
  /** Why a seat could not be made or changed. */
  readonly refusal?: Wait;
  /** Why it has no turn under its caps. */
  readonly noRoom?: string;
}

type Standing = Wait & { readonly isReady?: boolean; readonly isFinal?: boolean };

export function statusOf(names: Names, facts: SetFacts, planned: ClaimSetStatus, obstacles: Obstacles): ClaimSetStatus {
  const { set, seats, terms, now } = facts;
  const countOf = (test: (seat: Seat) => unknown): number => seats.filter(test).length;
  const { reason, message, isReady, isFinal } = standingOf(facts, planned, obstacles);
  const verdict = { reason, message, observedGeneration: set.metadata.generation };
  const verdicts: Verdict<Reason>[] = [{ type: 'Ready', status: isReady ? 'True' : 'False', ...verdict }];
  if (isFinal) verdicts.push({ type: 'Failed', status: 'True', ...verdict });
  const conditions = planned.conditions?.filter(({ type }) => isFinal || type !== 'Failed');
  return {
    ...planned,
    ready: countOf(({ state }) => state === 'ready'),
    waiting: countOf(({ state }) => state === 'waiting'),
    failed: countOf(({ state }) => state === 'failed'),
    ended: countOf(({ state }) => state === 'ended'),
    bound: countOf(({ isBound }) => isBound),
    seats: countOf(({ claim }) => claim),
    selector: `${names.keys.claimSet}=${set.metadata.name}`,
    conditions: conditionsWithMissingPools(withConditions(conditions, verdicts, now), terms?.missingPools, now),
  };
}

function standingOf(facts: SetFacts, status: ClaimSetStatus, { refusal, noRoom }: Obstacles): Standing {
  const { set, seats, terms, problem, now } = facts;
  const those = (state: Seat['state']): Seat[] => seats.filter((seat) => seat.state === state);
  const [ready, waiting, failed, ended] = [those('ready'), those('waiting'), those('failed'), those('ended')];
  const level = `${ready.length} of ${seats.length} seats are ready${ended[0] ? `, and ${ended.length} ended` : ''}`;
  const about = ({ name, message }: Seat): string => `${level}. ${name}: ${message}`;
  if (ended.length === seats.length && (ended[0] ?? hasEnded(set, now)))
    return { reason: 'Ended', message: 'Every seat has ended', isFinal: true };
  if (problem && seats.length === 0) return { reason: problem.reason, message: problem.message };
  if (waiting.length + failed.length === 0) return { reason: 'Ready', message: level, isReady: true };
  const fault = problem ?? whyNeverFits(seats.length, terms?.caps ?? []);
  if (fault) {
    const message = terms?.unfitPools ? `${fault.message}. ${terms.unfitPools}` : fault.message;
    return { reason: fault.reason, message, isFinal: !fault.canRetry };
  }
  if (refusal) return { reason: refusal.reason, message: refusal.message };

  const isMended = ({ isReplaceable }: Seat): boolean => isReplaceable === true && !hasStarted(set, now);
  const lost = failed.find((seat) => seat.isFinal && !isMended(seat));
  if (lost) return { reason: knownReason(lost.reason), message: about(lost), isFinal: true };
  if (failed[0]) {
    const note = isMended(failed[0]) ? '. It will be replaced' : '';
    return { reason: knownReason(failed[0].reason), message: about(failed[0]) + note };
  }
  if (!status.start) {
    const message = `The seats are taken from ${status.holdFrom}, ${status.leadTime} before the start`;
    return { reason: 'NotStarted', message: [message, ...(terms?.warnings ?? [])].join('. ') };
  }
  if (noRoom) return { reason: 'WaitingForRoom', message: noRoom };
  if (status.admission?.phase === 'GivingBack' || (status.givenBack && !status.admission)) {
    const when = status.admission ? 'later' : `from ${status.givenBack!.retryAt}`;
    return { reason: 'WaitingForRoom', message: `Not all seats could be had, so none is kept. It tries again ${when}` };
  }
  const held = waiting.find(({ claim, isBound, reason }) => claim && !isBound && !ON_THEIR_WAY.includes(reason));
  if (!held) return { reason: 'Provisioning', message: level };
  const isGathering = status.admission?.phase === 'Taking' && seats.some(({ isBound }) => isBound);
  const note = isGathering ? '. The seats that it has are handed out once it has them all' : '';
  return { reason: knownReason(held.reason), message: about(held) + note };
}

const ON_THEIR_WAY = ['NotSeen', 'NotStarted', 'Unbound', 'WaitingForSet', 'Ignored'];

/** Going by the set alone. */
export function stateOfSet({ status }: ClaimSet): Wait & { state: 'ready' | 'waiting' | 'failing' | 'ended' } {
  const ready = conditionOf(status?.conditions, 'Ready');
  if (!ready) return { state: 'waiting', reason: 'NotStarted', message: 'No operator has taken it up yet' };
  const { reason, message } = ready;
  const isFailing = conditionOf(status?.conditions, 'Failed') ?? status?.failed;
  const state = ready.status === 'True' ? 'ready' : reason === 'Ended' ? 'ended' : isFailing ? 'failing' : 'waiting';
  return { state, reason, message };
}
