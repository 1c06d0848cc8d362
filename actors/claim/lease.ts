// Ends a claim whose lease has run out (C76, C77). Renewals are kept in memory alone, so a new owner counts afresh.
import { isTerminating } from '../../protocols/kubernetes/object.js';
import type { Replica } from '../replica/replica.js';
import { brakeMarkOf } from '../rules/brake.js';
import { latestRenewal, leaseLeftMs, leaseMsOf } from '../rules/claim/lease.js';
import { pauseOf } from '../rules/provider/paused.js';
import { deleteClaim } from './ending.js';
import type { ClaimMemory, ClaimTurn } from './memory.js';

/** The uptime moves in steps, so the last of a lease is waited for in steps too. */
const LOOK_AGAIN_MS = 500;

/** Says whether it has deleted the claim. */
export async function endIfLeaseExpired(replica: Replica, turn: ClaimTurn): Promise<boolean> {
  const { names, uptime } = replica;
  const { object: claim, memory } = turn;
  if (leaseMsOf(claim) === undefined || isTerminating(claim) || names.isIgnored(claim)) {
    forgetLease(replica, memory);
    return false;
  }
  const now = uptime.read(memory);
  memory.renewal = latestRenewal(names, claim, memory.renewal, now);
  const leftMs = leaseLeftMs(memory.renewal, now);
  if (leftMs > 0 || isExpiryStopped(replica, turn)) {
    turn.wakeIn(leftMs > 0 ? Math.max(leftMs, LOOK_AGAIN_MS) : memory.renewal.durationMs);
    return false;
  }
  // The version guards the delete, so a renewal that the watch has not brought yet saves the claim.
  await deleteClaim(replica, turn, `its lease was not renewed for ${claim.spec.lease!.duration}`, 'LeaseExpired');
  return true;
}

export function forgetLease({ uptime }: Replica, memory: ClaimMemory): void {
  uptime.release(memory);
  memory.renewal = undefined;
}

/** What stops a lifespan from ending an environment stops a lease too. */
function isExpiryStopped(replica: Replica, turn: ClaimTurn): boolean {
  const { names, handles } = replica;
  const name = turn.object.status?.resourceHandle?.name;
  const handle = name === undefined ? undefined : handles.get(replica.key(name));
  if (brakeMarkOf(names, turn.object) === 'held') return true;
  return Boolean(handle && (names.isIgnored(handle) || pauseOf(replica.context(turn).provider, handle.spec)));
}
