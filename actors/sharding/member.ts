// The record that each member announces. Later releases may add fields, which readers ignore.
import { isObject } from '../../protocols/json/value.js';
import type { Shards } from './shards.js';

/** What a replica has and wants. */
export interface Holdings {
  readonly owned: Shards;
  /** No longer owned, but work on them is still in flight. */
  readonly draining: Shards;
  /** Not wanted for now. */
  readonly paused: Shards;
  /** It will never start a shard again. */
  readonly leaving: boolean;
  /** Why it cannot work. If another member can, it also pauses every shard, which is all that placement reads. */
  readonly trouble?: string | undefined;
  /** It takes off a shard label that has sent it another shard's object. */
  readonly mendsLabels?: true | undefined;
  /** It has a burst of urgent work, to which the others' housekeeping should leave the API server. */
  readonly inBurst?: true | undefined;
}

export interface Member extends Holdings {
  /** Unique to one process. */
  readonly address: string;
  /** The same across restarts, if the platform keeps names. */
  readonly identity: string;
  readonly priority: number;
  /** Rises whenever the member needs fresh word from everyone before it starts a shard. */
  readonly term: number;
  /** It is sure that it knows every live member. */
  readonly settled: boolean;
  /** The term of each other member that it takes for alive, by address. */
  readonly seen: ReadonlyMap<string, number>;
}

export interface Announcement extends Member {
  /** Orders the announcements of one member. */
  readonly serial: number;
  /** On the sender's monotonic clock, so it means something to the sender alone. */
  readonly sentAt: number;
}

export const MAX_TROUBLE_LENGTH = 500;

export function encodeMember({ address: _, owned, draining, paused, seen, ...rest }: Member | Announcement): string {
  return JSON.stringify({
    ...rest,
    owned: owned.toString(16),
    draining: draining.toString(16),
    paused: paused.toString(16),
    seen: Object.fromEntries(seen),
  });
}

/** Nothing if the text is not a member's record. */
export function decodeAnnouncement(address: string, text: string): Announcement | undefined {
  let record: unknown;
  try {
    record = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (!isObject(record)) return undefined;
  const { identity, priority, term, serial, sentAt, seen } = record;
  const [owned, draining, paused] = [record.owned, record.draining, record.paused].map(decodeShards);
  if (typeof identity !== 'string' || !isObject(seen)) return undefined;
  if (!isNumber(priority) || !isNumber(term) || !isNumber(serial) || !isNumber(sentAt)) return undefined;
  if (owned === undefined || draining === undefined || paused === undefined) return undefined;
  return {
    ...{ address, identity, priority, term, serial, sentAt, owned, draining, paused },
    leaving: record.leaving === true,
    settled: record.settled === true,
    ...(record.mendsLabels === true && { mendsLabels: true }),
    ...(record.inBurst === true && { inBurst: true }),
    ...(typeof record.trouble === 'string' && { trouble: record.trouble.slice(0, MAX_TROUBLE_LENGTH) }),
    seen: new Map(Object.entries(seen).filter((entry): entry is [string, number] => isNumber(entry[1]))),
  };
}

const isNumber = (value: unknown): value is number => Number.isFinite(value);

function decodeShards(hex: unknown): Shards | undefined {
  return typeof hex === 'string' && /^[0-9a-f]{1,64}$/.test(hex) ? BigInt(`0x${hex}`) : undefined;
}
