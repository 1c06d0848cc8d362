// Tells the receiver at EVENTS_URL about claims. Each stored record has an actor, which delivers it and then deletes it.
import type { Claim } from '../../protocols/api/resources.js';
import { backoffMs } from '../../protocols/runtime/backoff.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Result } from '../kernel/controller-options.js';
import type { Change } from '../kernel/store.js';
import type { Turn } from '../kernel/turn.js';
import type { ClaimDigest } from '../replica/digests.js';
import type { StoredEvent } from '../replica/outbox.js';
import type { Replica } from '../replica/replica.js';
import { listIn } from '../rules/handle/references.js';
import { eventOf, milestonesBetween, recordOf, type ClaimEvent } from '../rules/usage/record.js';

export const RECORD_RETENTION_MS = 72 * 3_600_000;
const LONGEST_RETRY_MS = 300_000;
const WARNING_INTERVAL_MS = 60_000;

type RecordTurn = Turn<StoredEvent, { failures: number }>;

export function addEventDelivery(replica: Replica): void {
  const { kernel, outbox, claims } = replica;
  const { clock, random, metrics, log } = kernel.runtime;
  const { stored } = outbox;
  const help = 'Records of ended claims that wait for EVENTS_URL';
  metrics.gauge({ name: 'poolkeeper_events_waiting', help, labels: [] }, () => [
    [{}, [...(stored?.entries() ?? [])].filter(({ key }) => kernel.group.owns(key)).length],
  ]);
  if (!stored) return;
  let warnedAt = -Infinity;

  async function deliver(turn: RecordTurn): Promise<Result | void> {
    const { metadata, data } = turn.object;
    const [event] = listIn(data?.event) as unknown as (Partial<ClaimEvent> | null)[];
    // Anything else under the label is someone's own.
    if (metadata.name !== `usage-${event?.data?.uid}`) return;
    try {
      await outbox.deliver(event as ClaimEvent, turn.signal);
    } catch (error) {
      if (replica.now - Date.parse(metadata.creationTimestamp) >= RECORD_RETENTION_MS)
        outbox.drop(event as ClaimEvent, messageOf(error));
      else return retryLater(turn, error);
    }
    await stored!.delete(metadata, turn.call);
  }

  /** Not a failed reconcile, which would post a Kubernetes event about each of thousands of records. */
  function retryLater({ memory }: RecordTurn, error: unknown): Result {
    if (clock.monotonic() - warnedAt >= WARNING_INTERVAL_MS) {
      warnedAt = clock.monotonic();
      log.warn({ waiting: stored!.size }, `Records of ended claims are waiting: ${messageOf(error)}`);
    }
    return { requeueAfterMs: backoffMs(++memory.failures, random, { maxMs: LONGEST_RETRY_MS }) };
  }

  kernel.controller({
    name: 'usage-record-controller',
    for: stored,
    reconcile: deliver,
    shardKey: ({ key }) => key,
    priority: () => 'background',
    concurrency: 8,
    memory: () => ({ failures: 0 }),
  });
  claims.subscribe((change) => announceMilestones(replica, change));
}

function announceMilestones(replica: Replica, { before, after }: Change<Claim, ClaimDigest>): void {
  const { kernel, names, handles, outbox, now } = replica;
  if (!before || !after || !kernel.group.owns(after.digest.shardKey)) return;
  for (const { what, reason, occasion } of milestonesBetween(names, before.object, after.object)) {
    const record = recordOf(replica.context(), after.object, handles.get(replica.key(after.digest.handle ?? '')));
    outbox.announce(eventOf(names, what, { ...record, reason }, now, occasion));
  }
}
