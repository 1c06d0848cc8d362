// The queues as the claims show them, counted when scraped by the replica that hosts the supervisor.
import { SUPERVISOR_SHARD_KEY } from '../../protocols/messages/shard-keys.js';
import type { Replica } from '../replica/replica.js';

type Labels = Record<'pool' | 'waits_for', string>;

export function exportQueues(replica: Replica): void {
  const gauge = (name: string, help: string, read: (ages: number[]) => number): void =>
    replica.kernel.runtime.metrics.gauge({ name, help, labels: ['pool', 'waits_for'] }, () =>
      queuesOf(replica).map(({ labels, ages }) => [labels, read(ages)]),
    );
  gauge(
    'poolkeeper_queue_length',
    'Claims that wait for a handle of a pool, or for room under a maxClaims',
    (ages) => ages.length,
  );
  gauge('poolkeeper_queue_oldest_seconds', 'The age of the oldest of them', (ages) =>
    ages.reduce((most, age) => Math.max(most, age / 1000), 0),
  );
}

function queuesOf(replica: Replica): { labels: Labels; ages: number[] }[] {
  const { kernel, claims, pools, now } = replica;
  if (!kernel.group.owns(SUPERVISOR_SHARD_KEY)) return [];
  const queues = new Map<string, { labels: Labels; ages: number[] }>();
  for (const { digest } of claims.entries()) {
    if (!digest.ticket) continue;
    const { terms, awaitsHandle } = digest.ticket;
    // A tenant's text is no label: only pools that exist are named.
    const known = (terms.pools ?? [terms.pool ?? '']).filter((name) => pools.entry(replica.key(name)));
    for (const pool of awaitsHandle && known.length > 0 ? known : ['']) {
      const labels = { pool, waits_for: awaitsHandle ? 'handle' : 'limit' };
      const key = `${labels.waits_for} ${pool}`;
      if (!queues.has(key)) queues.set(key, { labels, ages: [] });
      queues.get(key)!.ages.push(now - digest.ticket.createdAt);
    }
  }
  return [...queues.values()];
}
