// What a claim says of its end: a warning before it, and its record afterwards.
import type { Handle } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import type { Replica } from '../replica/replica.js';
import { grantOf } from '../rules/claim/grant.js';
import { arePair } from '../rules/handle/pairing.js';
import { attempt } from '../rules/problems.js';
import type { Context } from '../rules/provider/context.js';
import { expiryWarningAt } from '../rules/usage/expiring.js';
import { endedEvent, endReasonOf, eventOf, recordOf, type EndReason } from '../rules/usage/record.js';
import type { ClaimTurn } from './memory.js';

/** Once for each end that the claim has (U7). */
export function warnOfExpiry(replica: Replica, turn: ClaimTurn, context: Context, handle: Handle): void {
  const { object: claim, memory } = turn;
  const at = expiryWarningAt(claim, replica.settings.expiryWarningMs);
  if (at === undefined || at > replica.now) return turn.wakeAt(at);
  const end = claim.status!.lifespan!.end!;
  if (memory.warnedOfEnd === end || instantOf(end)! <= replica.now) return;
  const grant = attempt([], () => grantOf(context, claim, handle, replica.settings.claimsIntervalMs));
  if (grant?.slidesInMs !== undefined) return;
  memory.warnedOfEnd = end;
  const advice = grant?.cut ? 'It cannot be extended further' : 'To keep it longer, extend it';
  const message = `The claim ends at ${end}, and its environment is then deleted. ${advice}`;
  turn.post({ type: 'Warning', reason: 'Expiring', message });
  const record = recordOf(context, claim, handle);
  replica.outbox.announce(eventOf(replica.names, 'expiring', record, replica.now, end));
}

/** Call it before the handle is deleted, while that still shows which of the two went first (U5). */
export async function recordEnd(replica: Replica, turn: ClaimTurn, reason?: EndReason): Promise<void> {
  const { object: claim, memory } = turn;
  if (memory.isEndRecorded) return;
  if (!memory.endEvent) {
    const paired = (one?: Handle): Handle | undefined => (one && arePair(claim, one) ? one : undefined);
    const live = paired(replica.handles.get(replica.key(claim.status?.resourceHandle?.name ?? '')));
    const record = recordOf(replica.context(), claim, live ?? paired(memory.report?.handle));
    const at = Math.min(...[claim, live].map((one) => instantOf(one?.metadata.deletionTimestamp) ?? replica.now));
    memory.endEvent = endedEvent(replica.names, record, reason ?? endReasonOf(claim, live), at);
  }
  await replica.outbox.record(turn, memory.endEvent);
  memory.isEndRecorded = true;
}
