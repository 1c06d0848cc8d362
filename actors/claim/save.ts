// Stores a claim. Its status embeds whole objects and can outgrow etcd: it then loses states, never its binding.
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import { equal } from '../../protocols/json/value.js';
import { isTooLarge } from '../../protocols/kubernetes/errors.js';
import type { WriteManner } from '../kernel/turn.js';
import type { Replica } from '../replica/replica.js';
import { fitInto, MAX_CLAIM_BYTES } from '../rules/claim/mirror.js';
import type { ClaimTurn } from './memory.js';

/** Writes spec and metadata, and returns the claim with the version and generation that it now has. */
export async function saveMain(turn: ClaimTurn, claim: Claim): Promise<Claim> {
  await turn.write(claim);
  return { ...turn.object, status: claim.status };
}

export async function saveStatus(turn: ClaimTurn, claim: Claim, manner?: WriteManner): Promise<void> {
  if (equal(claim.status, turn.object.status)) return;
  for (;;) {
    const { fitted, dropped, bytes } = fitInto(claim, turn.memory.sizeLimit ?? MAX_CLAIM_BYTES);
    if (dropped.length > 0) {
      const fields = dropped.map((index) => `status.resources[${index}].state`).join(', ');
      turn.warn('StatusTooLarge', `The claim would be too large to store, so it leaves out ${fields}`);
    }
    try {
      return await turn.writeStatus(fitted.status, manner);
    } catch (error) {
      if (!isTooLarge(error) || !fitted.status?.resources?.some(({ state }) => state)) throw error;
      turn.memory.sizeLimit = Math.floor(bytes * 0.75);
    }
  }
}

/** Creation times are whole seconds, so a claim that was seen at once is timed from then. */
const SEEN_AT_ONCE_MS = 2000;

export function observeLatency(
  { instruments, now }: Replica,
  { object, memory }: ClaimTurn,
  histogram: 'bindSeconds' | 'readySeconds',
  handle: Handle,
): void {
  const created = Date.parse(object.metadata.creationTimestamp);
  const since = Math.max(
    Math.abs(memory.seenAt - created) < SEEN_AT_ONCE_MS ? memory.seenAt : created,
    instantOf(object.spec.lifespan?.start) ?? 0,
  );
  const isCold = !handle.spec.resourcePool && handle.metadata.generateName !== undefined;
  instruments[histogram].observe({ source: isCold ? 'cold' : 'warm' }, Math.max(0, now - since) / 1000);
}
