// Each quota pool's actor, the only writer of its ledger and its quotas: what wakes it (Q17), how its reconciles are
// paced, and how each is reported.
import { equal } from '../../../protocols/json/value.js';
import { isStale } from '../../../protocols/kubernetes/errors.js';
import { isAppliedServerSide } from '../../../protocols/kubernetes/managed-fields.js';
import { isTerminating } from '../../../protocols/kubernetes/object.js';
import type { QuotaPool } from '../../../protocols/quota/resources.js';
import { messageOf } from '../../../protocols/runtime/log.js';
import type { Cached } from '../../kernel/cached.js';
import type { Result } from '../../kernel/controller-options.js';
import type { Kernel } from '../../kernel/kernel.js';
import type { Turn } from '../../kernel/turn.js';
import { watch } from '../../kernel/watch.js';
import { Problem } from '../../rules/problems.js';
import { poolProblem, withOutcome, withZeroDefaults } from '../../rules/quota/pool.js';
import { selectionOf } from '../../rules/quota/selection.js';
import { shardKeyOfPool, type QuotaContext } from '../stores.js';
import { PoolReconciler } from './reconcile.js';

interface PoolMemory {
  /** No reconcile starts before this, on the monotonic clock. */
  restsUntil: number;
  /** The generation whose malformed selectors have been logged. */
  logged?: number;
}

export function addPoolActors(kernel: Kernel, context: QuotaContext): void {
  const { pools, claims, quotas, namespaces, rulings } = context.stores;
  kernel.controller({
    ...context.options,
    name: 'quota-pool-controller',
    for: pools,
    owns: [watch(quotas, ({ before, after }) => (after ?? before)!.digest)],
    watches: [
      watch(claims, ({ before, after }) => [before, after].flatMap((side) => side?.digest.pools ?? [])),
      watch(namespaces, ({ before, after }) => {
        const isConcerned = ({ object }: Cached<QuotaPool>): boolean =>
          [before, after].some((side) => selectionOf(object).selects(side?.digest));
        return !equal(before?.digest, after?.digest) && { where: isConcerned };
      }),
    ],
    shardKey: ({ key }) => shardKeyOfPool(key),
    flow: ({ key }) => shardKeyOfPool(key),
    memory: (): PoolMemory => ({ restsUntil: -Infinity }),
    reconcile: (turn) => reconcile(turn, context),
    releasing: (_, { key }) => rulings.replace(key, new Map(), []),
  });
}

async function reconcile(turn: Turn<QuotaPool, PoolMemory>, context: QuotaContext): Promise<Result | void> {
  const { clock, stores } = context;
  const { memory, object: before } = turn;
  if (clock.monotonic() < memory.restsUntil) return { requeueAfterMs: memory.restsUntil - clock.monotonic() };
  const report = (problem?: string): Promise<void> => turn.writeStatus(withOutcome(turn.object, problem, clock.now()));

  try {
    // A pool that cannot be evaluated keeps its ledger and quotas until it is mended.
    const problem = isTerminating(before) ? undefined : await admit(turn);
    if (problem || (await new PoolReconciler(turn, context).run())) await report(problem);
    if (problem) return { failure: new Problem('Failed', problem) };
  } catch (error) {
    if (!isStale(error)) await report(messageOf(error));
    throw error;
  } finally {
    const claims = Math.max(turn.object.status?.claimCount ?? 0, stores.rulings.of(turn.key).size);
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

/** Does what a webhook would have, or says why the pool cannot be evaluated. */
async function admit(turn: Turn<QuotaPool, PoolMemory>): Promise<string | undefined> {
  const problem = poolProblem(turn.object);
  if (problem) return problem;
  // Quotas get their zeros either way. In the spec, they would conflict with a default that the manifest gains (Q62).
  if (!isAppliedServerSide(turn.object)) await turn.write(withZeroDefaults(turn.object));
  const { generation } = turn.object.metadata;
  if (turn.memory.logged !== generation) for (const line of selectionOf(turn.object).problems) turn.log.warn({}, line);
  turn.memory.logged = generation;
}
