// A pool's actor, the only writer of its ledger and its quotas: it paces the reconciles and reports how each ended.
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { isStale } from '../../../protocols/kubernetes/errors.js';
import { isTerminating } from '../../../protocols/kubernetes/object.js';
import type { QuotaPool } from '../../../protocols/quota/resources.js';
import type { Clock } from '../../../protocols/runtime/clock.js';
import { messageOf } from '../../../protocols/runtime/log.js';
import { TerminalError } from '../../kernel/errors.js';
import type { Turn } from '../../kernel/turn.js';
import type { QuotaStores } from '../stores.js';
import { PoolReconciler } from './pass.js';
import type { RulingStore } from './rulings.js';
import { selectionOf } from './selection.js';
import { poolProblem, withZeroDefaults } from './spec.js';
import { withOutcome } from './status.js';

export interface PoolContext {
  readonly api: KubernetesApi;
  readonly clock: Clock;
  readonly stores: QuotaStores;
  readonly rulings: RulingStore;
}

export interface PoolMemory {
  /** No reconcile starts before this, on the monotonic clock. */
  restsUntil: number;
  /** The generation whose malformed selectors have been logged. */
  logged?: number;
}

export const newPoolMemory = (): PoolMemory => ({ restsUntil: -Infinity });

export async function reconcilePool(turn: Turn<QuotaPool, PoolMemory>, context: PoolContext): Promise<void> {
  const { clock } = context;
  const { memory, object: before } = turn;
  if (clock.monotonic() < memory.restsUntil) return turn.wakeIn(memory.restsUntil - clock.monotonic());
  const report = (problem?: string): Promise<void> => turn.writeStatus(withOutcome(turn.object, problem, clock.now()));

  try {
    if (!isTerminating(before)) await admit(turn);
    if (await new PoolReconciler(turn, context).run()) await report();
  } catch (error) {
    if (!isStale(error)) await report(messageOf(error));
    throw error;
  } finally {
    const claims = Math.max(turn.object.status?.claimCount ?? 0, context.rulings.of(turn.key).size);
    memory.restsUntil = clock.monotonic() + restMs(claims, turn.object !== before);
  }
}

/**
 * A reconcile costs in proportion to the pool's claims, and far more when it writes. Resting after it gathers a burst into
 * a few ledger writes, while a lone claim is served at once.
 */
function restMs(claims: number, hasWritten: boolean): number {
  return hasWritten ? Math.min(1000, 50 + 5 * claims) : Math.min(500, 5 + claims / 5);
}

/** Does what a webhook would have. A pool that cannot be evaluated keeps its ledger and quotas until it is mended. */
async function admit(turn: Turn<QuotaPool, PoolMemory>): Promise<void> {
  const problem = poolProblem(turn.object);
  if (problem) throw new TerminalError('Failed', problem);
  await turn.write(withZeroDefaults(turn.object));
  const { generation } = turn.object.metadata;
  if (turn.memory.logged !== generation) for (const line of selectionOf(turn.object).problems) turn.log.warn({}, line);
  turn.memory.logged = generation;
}
