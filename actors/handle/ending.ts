// When a handle deletes itself: its lifespan has ended, or no claim holds it (H14 to H16).
import type { Claim } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import { conditionOf } from '../../protocols/kubernetes/conditions.js';
import { isOutrightRefusal } from '../../protocols/kubernetes/errors.js';
import { keyOf } from '../../protocols/kubernetes/object.js';
import type { LocalMessage } from '../../protocols/messages/message.js';
import type { Result } from '../kernel/controller-options.js';
import type { Replica } from '../replica/replica.js';
import { brakeMarkOf, endOfHold, heldBecause } from '../rules/brake.js';
import { grantOf } from '../rules/claim/grant.js';
import { isRestoredHandle } from '../rules/handle/backup.js';
import { requestedEnd } from '../rules/handle/lifespan.js';
import { arePair, pairingOf, recordedClaimUid } from '../rules/handle/pairing.js';
import { hasBackupRecord, hasServedClaim, isAnnotatedFor, recordedReferences } from '../rules/handle/references.js';
import { withEnd } from '../rules/handle/spec.js';
import { attempt, conditionsWith, Problem, resultOf, type Wait } from '../rules/problems.js';
import { endedEvent, recordOfMissingClaim } from '../rules/usage/record.js';
import type { HandleTurn } from './memory.js';
/** Ends the handle, unless its claim, which was read just now, has asked for more time and may have it. */
export async function expire(replica: Replica, turn: HandleTurn, claim: Claim | undefined): Promise<Result | void> {
  const { names, settings } = replica;
  const handle = turn.object;
  // This replica's clock has just been set by the server's answer, if it was off.
  const left = instantOf(handle.spec.lifespan?.end)! - replica.now;
  if (left > 0) return { requeueAfterMs: left };
  const problems: Problem[] = [];
  const grant =
    claim && attempt(problems, () => grantOf(replica.context(turn), claim, handle, settings.claimsIntervalMs));
  // Limits that nobody can tell are no reason to refuse.
  if (problems[0] && requestedEnd(claim!)! > replica.now) return resultOf(problems);
  if (grant?.end && Date.parse(grant.end) > replica.now) {
    await turn.write(withEnd(handle, grant.end));
    return { requeueAfterMs: 0 };
  }
  await deleteSelf(replica, turn, 'its lifespan ended');
  if (!arePair(claim, handle) || names.isIgnored(claim)) return;
  const message = `The lifespan of ResourceHandle ${handle.metadata.name} ended at ${handle.spec.lifespan?.end}`;
  turn.post({ type: 'Normal', reason: 'Expired', message }, claim);
}

/** The watch has shown its claim go with the finalizer still on. The body is what `vanishedUntil` gives. */
export const ClaimVanished: LocalMessage<number> = { name: 'handle.claim-vanished' };

/** For a bound handle that no claim holds. `claim` is what a live read found under its claim's name. */
export async function endUnpaired(
  replica: Replica,
  turn: HandleTurn,
  claim: Claim | undefined,
  isDue: boolean,
): Promise<Result | void> {
  const { names, brake } = replica;
  const handle = turn.object;
  const uid = recordedClaimUid(names, handle);
  const fate = !claim
    ? 'does not exist'
    : uid !== undefined && uid !== claim.metadata.uid
      ? 'is a new claim under the old name'
      : 'uses another handle';
  const why = `ResourceClaim ${keyOf(handle.spec.resourceClaim!)} ${fate}`;
  const isRestored = isRestoredHandle(names, handle);
  const hasVanished = !isRestored && claim?.metadata.uid !== uid && replica.now < (turn.memory.claimVanishedUntil ?? 0);

  if (!isRestored && !brakeMarkOf(names, handle)) {
    const isKnown = claim ? pairingOf(names, handle, claim) === 'loser' : hasBackupRecord(names, handle);
    if (isKnown && !(await hasProvisioned(replica, turn))) return deleteSelf(replica, turn, why);
    if (claim && isDue) return expire(replica, turn, undefined);
    if (claim && !hasVanished)
      return turn.warn(
        'NotPaired',
        `${why}. This handle may hold someone's work, so it stays until its lifespan ends or it is deleted.`,
      );
  }
  const verdict = hasVanished ? 'go' : await brake.judge(turn, { of: names.kinds.claim, isRestored });
  if (verdict === 'go') {
    const record = recordOfMissingClaim(replica.context(), handle);
    if (!claim || hasVanished)
      await replica.outbox.record(turn, endedEvent(names, record, 'ClaimMissing', replica.now));
    return deleteSelf(replica, turn, why);
  }
  if (verdict !== 'held') return verdict;
  const last = isDue && !isRestored ? endOfHold(handle) : undefined;
  if (last !== undefined && last <= replica.now) return deleteSelf(replica, turn, 'its longest lifespan has passed');
  turn.wakeAt(last);
  await showTrouble(replica, turn, [heldBecause(why)]);
}

/** For a handle that does not provision, and so writes no other status. */
export async function showTrouble(replica: Replica, turn: HandleTurn, troubles: readonly Wait[]): Promise<void> {
  const { status } = turn.object;
  for (const trouble of troubles)
    turn.warn(trouble.reason, trouble instanceof Problem ? trouble.detail : trouble.message);
  if (troubles.length > 0 || conditionOf(status?.conditions, 'Degraded'))
    await turn.writeStatus({ ...status, conditions: conditionsWith(status?.conditions, [], troubles, replica.now) });
}

async function hasProvisioned({ objects, names }: Replica, turn: HandleTurn): Promise<boolean> {
  for (const reference of recordedReferences(names, turn.object)) {
    const state = reference && (await objects.find(reference, turn.ownCall).catch(unlessRefused));
    if (state && hasServedClaim(names, state) && isAnnotatedFor(names, state, turn.object)) return true;
  }
  return false;
}

export function unlessRefused(error: unknown): undefined {
  if (!isOutrightRefusal(error)) throw error;
}

/** The version guards against a handle that was bound or extended a moment ago (PL12). */
async function deleteSelf(replica: Replica, turn: HandleTurn, because: string): Promise<void> {
  const { metadata } = turn.object;
  await replica.handles.delete(metadata, { ...turn.call, resourceVersion: metadata.resourceVersion });
  turn.log.info({}, `Deleting the handle: ${because}`);
}
