// Stores a claim. Its status embeds whole objects and can outgrow etcd: it then loses states, never its binding.
import type { Claim } from '../../protocols/api/resources.js';
import { equal } from '../../protocols/json/value.js';
import { isTooLarge } from '../../protocols/kubernetes/errors.js';
import type { WriteManner } from '../kernel/turn.js';
import { withStatus } from './entries.js';
import type { ClaimTurn } from './memory.js';

/** etcd takes 1.5 MiB. The rest is for `managedFields`, which the server adds. */
export const MAX_CLAIM_BYTES = 1280 * 1024;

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

/** Drops states, largest first, until the claim fits. */
export function fitInto(claim: Claim, limit: number): { fitted: Claim; dropped: number[]; bytes: number } {
  let bytes = sizeOf(claim);
  if (bytes <= limit) return { fitted: claim, dropped: [], bytes };
  const entries = claim.status?.resources ?? [];
  const states = entries.flatMap(({ state }, index) => (state ? { index, size: sizeOf(state) } : []));
  const dropped: number[] = [];
  for (const { index, size } of states.sort((a, b) => b.size - a.size)) {
    if (bytes <= limit) break;
    bytes -= size;
    dropped.push(index);
  }
  const resources = claim.status?.resources?.map((entry, index) =>
    dropped.includes(index) ? { ...entry, state: undefined } : entry,
  );
  return { fitted: withStatus(claim, { resources }), dropped: dropped.sort((a, b) => a - b), bytes };
}

const sizeOf = (value: object): number => Buffer.byteLength(JSON.stringify(value));
