// One cycle of a set: read its seats, plan, write the seats, ask for a turn, and store the status.
import type { ClaimSet, ClaimSetStatus } from '../../protocols/api/claim-set.js';
import { equal, normalise } from '../../protocols/json/value.js';
import { isAborted, isConflict } from '../../protocols/kubernetes/errors.js';
import { keyOf } from '../../protocols/kubernetes/object.js';
import type { Replica } from '../replica/replica.js';
import { heldBecause } from '../rules/brake.js';
import { Problem, problemOf, type Wait } from '../rules/problems.js';
import { rivalsOf } from '../rules/set/admission.js';
import { whyNeverFits } from '../rules/set/caps.js';
import { nextPriorityAmong } from '../rules/set/line.js';
import { nextDeadline, planOf, type Plan, type SetFacts, type SetTerms } from '../rules/set/plan.js';
import type { Seat } from '../rules/set/seats.js';
import { statusOf } from '../rules/set/status.js';
import { cannotBind, GRACE_MS, seatsIn, type TurnTimes } from '../rules/set/turn.js';
import { askForTurn } from './admission.js';
import type { SetCycle } from './context.js';
import type { SetMetrics } from './metrics.js';
import { RECHECK_MS, Seats } from './seats.js';
import { termsOfSet } from './terms.js';

/** Nothing tells a set that its namespace's labels have changed. */
const INTERVAL_MS = 60_000;

export async function reconcile(replica: Replica, metrics: SetMetrics, cycle: SetCycle): Promise<void> {
  const { names, now } = replica;
  const { body: set, patch, memo } = cycle;
  const claims = new Seats(names, cycle);
  const seats = await claims.read(now);
  const terms = await termsOfSet(replica, cycle, seats).catch((error: unknown) => problemOf(error));
  const sets = set.status?.admission ? cycle.cache<ClaimSet>(names.kinds.claimSet).list() : [];
  const nextPriority = nextPriorityAmong(rivalsOf(names, set, [{ ids: set.status?.caps ?? [] }], sets));
  const facts: SetFacts = {
    ...{ set, seats, now, nextPriority, times: timeTurn(cycle, seats, terms) },
    ...(terms instanceof Problem ? { problem: terms } : { terms }),
  };
  const plan = planOf(facts);
  const refusal = await writeSeats(replica, cycle, claims, facts, plan);
  const turn =
    plan.ask && (await askForTurn(names, cycle, { terms: facts.terms!, needed: plan.ask, planned: plan.status }));
  const planned = turn ? { ...plan.status, admission: turn.admission, inLine: turn.inLine } : plan.status;
  const status = normalise(statusOf(names, facts, planned, { refusal, noRoom: turn?.noRoom }));

  // A turn under a cap is safe only if it is stored on the very version that it was decided on.
  patch.exclusive();
  patch.edit((draft) => void (draft.status = status));
  announce(metrics, cycle, plan, status);
  const hasChanged = !equal(status, set.status) || (plan.create.length > 0 && !refusal);
  if (hasChanged) return cycle.requeue(0);
  if (status.waiting || status.failed) cycle.requeue(INTERVAL_MS);
  if (seats.some(({ name, state }) => state !== 'ended' && memo.checked.get(name)?.claim)) cycle.requeue(RECHECK_MS);
  const deadline = nextDeadline(set, status, now);
  if (deadline < Infinity) cycle.requeue(deadline - now);
}

function timeTurn(
  { body, memo, clock, requeue }: SetCycle,
  seats: readonly Seat[],
  terms: SetTerms | Problem,
): TurnTimes {
  const admission = body.status?.admission;
  if (admission?.phase !== 'Taking') {
    memo.progress = memo.stoppedAt = undefined;
    return { stalledMs: 0 };
  }
  const at = clock.monotonic();
  const bound = seats.filter(({ isBound }) => isBound).length;
  if (!memo.progress || bound > memo.progress.bound) memo.progress = { bound, at };
  const fault = terms instanceof Problem ? terms : whyNeverFits(body.spec.count, terms.caps);
  const isStopped = (fault !== undefined && !fault.canRetry) || seatsIn(admission, seats).some(cannotBind);
  memo.stoppedAt = isStopped ? (memo.stoppedAt ?? at) : undefined;
  const times = { stalledMs: at - memo.progress.at, stoppedMs: isStopped ? at - memo.stoppedAt! : undefined };
  for (const ms of Object.values(times)) if (ms !== undefined && ms < GRACE_MS) requeue(Math.ceil(GRACE_MS - ms));
  return times;
}

/** Gives what is in the way, if anything. After a refusal it rests for a while, or until the set is edited. */
async function writeSeats(
  replica: Replica,
  cycle: SetCycle,
  claims: Seats,
  { set, seats, terms, now }: SetFacts,
  plan: Plan,
): Promise<Wait | undefined> {
  const { memo, namespace } = cycle;
  const { generation } = set.metadata;
  const isHeld = ({ name }: Seat): boolean =>
    replica.handlesByClaim.find(keyOf({ name, namespace })).some(({ digest }) => digest.brake === 'held');
  // A new claim would be in the way of the one that a restore brings back.
  const held = plan.create.find(isHeld);
  const isResting = memo.refusal !== undefined && memo.refusal.generation === generation && now < memo.refusal.until;
  try {
    await claims.delete([...plan.replace, ...plan.giveBack]);
    if (!isResting) {
      if (terms) await claims.update(seats);
      if (plan.create[0] && !held) await claims.create(plan.create, (await replica.claimants.of(set))?.name);
      memo.refusal = undefined;
    }
  } catch (error) {
    if (isAborted(error) || isConflict(error)) throw error;
    // The seats are the tenant's own objects, so the API server's words about them may be shown.
    const { reason, detail } = problemOf(error, 'Writing a seat');
    memo.refusal = { why: { reason, message: detail }, generation, until: now + RECHECK_MS };
  }
  if (memo.refusal) cycle.requeue(memo.refusal.until - now);
  return held ? heldBecause(`The claim ${held.name} is missing, and its handle is not`) : memo.refusal?.why;
}

function announce(
  metrics: SetMetrics,
  { body, post, log }: SetCycle,
  { replace, giveBack }: Plan,
  status: ClaimSetStatus,
): void {
  if (replace[0]) {
    metrics.replaced.inc({}, replace.length);
    const others = replace.length > 1 ? `, and ${replace.length - 1} more` : '';
    const message = `Replacing ${replace[0].name} (${replace[0].claim ? replace[0].message : 'it has gone'})${others}`;
    post({ type: 'Warning', reason: 'ReplacingSeats', message });
  }
  if (giveBack[0]) {
    metrics.givenBack.inc({}, giveBack.length);
    const message = `Giving back ${giveBack.length} seats, since the rest could not be had`;
    post({ type: 'Warning', reason: 'GivingBack', message });
  }
  if (status.admission?.phase === 'Taking' && body.status?.admission?.phase === 'Asking')
    log.info({ caps: status.caps, seats: status.admission.seats }, 'Its turn has come');
  if (status.start && !body.status?.start)
    post({ type: 'Normal', reason: 'TakingSeats', message: `Taking ${body.spec.count} seats for ${status.start}` });
}
