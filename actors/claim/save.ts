// Stores a claim. Its status embeds whole objects and can outgrow etcd: it then loses states, never its binding.
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import { equal } from '../../protocols/json/value.js';
import { isTooLarge } from '../../protocols/kubernetes/errors.js';
import type { WriteManner } from '../kernel/turn.js';
import type { Replica } from '../replica/replica.js';
import { damped, mayWait } from '../rules/claim/damping.js';
import { fitInto, MAX_CLAIM_BYTES } from '../rules/claim/mirror.js';
import { isBuiltCold } from '../rules/handle/spec.js';
import type { ClaimTurn } from './memory.js';

/** Writes spec and metadata, and returns the claim with the version and generation that it now has. */
export async function saveMain(turn: ClaimTurn, claim: Claim, manner?: WriteManner): Promise<Claim> {
  await turn.write(claim, manner);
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

/** As `saveStatus`, but an object that keeps changing is shown less often. The reconcile that follows has its latest. */
export async function saveMirror({ kernel }: Replica, turn: ClaimTurn, claim: Claim): Promise<void> {
  const { object: stored, memory } = turn;
  if (equal(claim.status, stored.status)) return;
  if (mayWait(stored.status, claim.status)) {
    const { waitMs, evenAt } = damped(kernel.runtime.clock.monotonic(), memory.mirrorEvenAt);
    memory.mirrorEvenAt = evenAt;
    if (waitMs > 0) return turn.wakeIn(waitMs);
  }
  await saveStatus(turn, claim);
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
  instruments[histogram].observe({ source: isBuiltCold(handle) ? 'cold' : 'warm' }, Math.max(0, now - since) / 1000);
}
