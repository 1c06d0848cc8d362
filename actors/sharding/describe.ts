// The members of an installation, for people: status pages and the command line.
import type { Bus } from '../../protocols/bus/bus.js';
import { type Clock, settlesWithin, sleep } from '../../protocols/runtime/clock.js';
import { decodeAnnouncement, type Member } from './member.js';
import { ALL_SHARDS, shardsIn } from './shards.js';
import { DEFAULT_TIMING } from './timing.js';

export type MemberState =
  /** Not yet sure who else is alive. */
  | 'joining'
  | 'active'
  /** A member of higher priority has its shards. */
  | 'standby'
  | 'paused'
  | 'leaving'
  /** In the roster, but not heard from. */
  | 'silent';

export interface MemberDescription {
  readonly identity: string;
  readonly priority: number;
  readonly state: MemberState;
  /** How many it owns. */
  readonly shards: number;
  /** Why it cannot work. */
  readonly trouble?: string;
}

export interface GroupDescription {
  /** `none` for a standalone replica. */
  readonly bus: 'none' | 'connected' | 'disconnected';
  /** In order of identity. Without a connection, as they were last heard. */
  readonly members: readonly MemberDescription[];
}

type Described = Pick<Member, 'identity' | 'priority' | 'owned' | 'paused' | 'leaving' | 'settled' | 'trouble'>;

export function describeMembers(live: readonly Described[], silent: readonly Described[] = []): MemberDescription[] {
  const stateOf = (member: Described): MemberState => {
    if (silent.includes(member)) return 'silent';
    if (member.leaving) return 'leaving';
    if (member.paused === ALL_SHARDS) return 'paused';
    if (member.owned) return 'active';
    if (!member.settled) return 'joining';
    return live.some(({ priority }) => priority > member.priority) ? 'standby' : 'active';
  };
  return [...live, ...silent]
    .map((member) => {
      const { identity, priority, owned, trouble } = member;
      return {
        identity,
        priority,
        state: stateOf(member),
        shards: shardsIn(owned).length,
        ...(trouble && { trouble }),
      };
    })
    .sort((a, b) => Number(a.identity > b.identity) - Number(a.identity < b.identity));
}

/** Lists the members without joining or writing. It waits up to `connectMs` for the bus, then listens for `listenMs`. */
export async function describeGroup(
  bus: Bus,
  clock: Clock,
  { connectMs = 3000, listenMs = 1.5 * DEFAULT_TIMING.heartbeatMs } = {},
): Promise<GroupDescription> {
  const heard = new Map<string, Member | undefined>();
  let connected = (): void => undefined;
  const unwatch = bus.watch({
    heard: (address, text) => heard.set(address, text === undefined ? text : decodeAnnouncement(address, text)),
    connectionChanged: () => connected(),
  });
  try {
    if (!bus.connected) await settlesWithin(clock, connectMs, new Promise<void>((resolve) => (connected = resolve)));
    if (!bus.connected) return { bus: 'disconnected', members: [] };
    const [roster] = await Promise.all([bus.roster().catch(() => undefined), sleep(clock, listenMs)]);
    const silent = (roster?.entries ?? [])
      .filter(({ address }) => !heard.has(address))
      .flatMap(({ address, record }) => decodeAnnouncement(address, record) ?? []);
    const live = [...heard.values()].filter((member) => member !== undefined);
    return { bus: bus.connected ? 'connected' : 'disconnected', members: describeMembers(live, silent) };
  } finally {
    unwatch();
  }
}
