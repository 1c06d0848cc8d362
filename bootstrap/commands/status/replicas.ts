// The operator's replicas, as they announce themselves on NATS. Nothing here joins them or writes.
import { describeGroup, describeMembers, type MemberDescription } from '../../../actors/sharding/describe.js';
import { decodeAnnouncement, type Member } from '../../../actors/sharding/member.js';
import { SHARD_COUNT } from '../../../actors/sharding/shards.js';
import { DEFAULT_TIMING } from '../../../actors/sharding/timing.js';
import type { Bus } from '../../../protocols/bus/bus.js';
import type { Clock } from '../../../protocols/runtime/clock.js';

export interface Replicas {
  /** `unknown` if NATS was not asked, and then `why` says so. */
  readonly nats: 'unknown' | 'connected' | 'disconnected';
  readonly why?: string;
  readonly members: readonly MemberDescription[];
}

/** How long a replica that fell silent stays on the screen. */
const REMEMBER_MS = 30_000;

export const unknownReplicas = (why: string): Replicas => ({ nats: 'unknown', why, members: [] });

export function troubleWith({ nats, members }: Replicas): string | undefined {
  if (nats === 'unknown') return undefined;
  if (nats === 'disconnected') return 'NATS does not answer, or refuses the login, so the replicas are not known';
  const live = members.filter(({ state }) => state !== 'silent');
  if (live.length === 0) return 'No replica of this installation is heard on this NATS';
  const owned = live.reduce((sum, { shards }) => sum + shards, 0);
  const troubles = [
    ...(owned < SHARD_COUNT ? [`${SHARD_COUNT - owned} of ${SHARD_COUNT} shards have no live owner`] : []),
    ...live.flatMap(({ identity, trouble }) => (trouble ? `${identity} cannot work. ${trouble}` : [])),
  ];
  return troubles.join('; ') || undefined;
}

export async function readReplicas(bus: Bus, clock: Clock): Promise<Replicas> {
  const { bus: state, members } = await describeGroup(bus, clock);
  return { nats: state === 'connected' ? state : 'disconnected', members };
}

/** Listens until the bus is closed, and gives the function that says how things stand. */
export function followReplicas(bus: Bus, clock: Clock): () => Replicas {
  const heard = new Map<string, { member: Member; at: number }>();
  let since = clock.monotonic();
  bus.watch({
    heard(address, text) {
      const member = text === undefined ? undefined : decodeAnnouncement(address, text);
      if (member) heard.set(address, { member, at: clock.monotonic() });
      else heard.delete(address);
    },
    connectionChanged: () => void (since = clock.monotonic()),
  });
  return () => {
    const time = clock.monotonic();
    const patience = bus.connected ? 1.5 * DEFAULT_TIMING.heartbeatMs : DEFAULT_TIMING.deadAfterMs;
    if (time - since < patience) return unknownReplicas('Listening on NATS...');
    if (!bus.connected) return { nats: 'disconnected', members: [] };
    const [live, silent] = [[] as Member[], [] as Member[]];
    for (const [address, { member, at }] of heard) {
      if (time - at > REMEMBER_MS) heard.delete(address);
      else (time - at > DEFAULT_TIMING.deadAfterMs ? silent : live).push(member);
    }
    return { nats: 'connected', members: describeMembers(live, silent) };
  };
}
