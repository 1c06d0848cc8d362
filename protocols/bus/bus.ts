// What replicas need from the wire between them. A bus carries text and promises little: anything on it may be
// lost, late or doubled, and its roster may be wiped at any moment.
import { Refusal } from '../messages/message.js';

/** The largest message or reply, which is also the default limit of a NATS server. */
export const MAX_MESSAGE_BYTES = 1024 * 1024;

/** The roster forgets a record that was not renewed for this long. */
export const ROSTER_TTL_MS = 15_000;

/** `reply` is absent for a one-way send. It throws a Refusal if the reply is too large. */
export type Receiver = (payload: string, reply?: (payload: string) => void) => void;

export interface RosterWatcher {
  /** A member, this one included, announced a record, or withdrew (`undefined`). */
  heard(address: string, record: string | undefined): void;
  /** Whatever was announced while the bus was not connected has been missed. */
  connectionChanged(connected: boolean): void;
}

export interface RosterEntry {
  readonly address: string;
  readonly record: string;
  /** How much older it is than the newest entry, by the server's clock. */
  readonly ageMs: number;
}

export interface Roster {
  readonly entries: readonly RosterEntry[];
  /** From the creation of the roster to its newest entry. A young roster may lack members that are alive. */
  readonly ageMs: number;
}

export interface Bus {
  /** Where others reach this member. No two buses have the same, even if they were given one name. */
  readonly address: string;
  readonly connected: boolean;

  /** Sets who gets the requests and sends for this address. */
  listen(receiver: Receiver): void;
  /** Rejects with a Refusal only: `no-route`, `oversized` or `timeout`. */
  request(to: string, payload: string, timeoutMs: number): Promise<string>;
  /** Throws a Refusal (`no-route`, `oversized`) if it cannot even try. */
  send(to: string, payload: string): void;

  /** Tells every watcher, and stores the record in the roster. Does nothing while not connected. */
  announce(record: string): void;
  /** Tells every watcher, and removes the record, as far as that is possible in a short time. Never rejects. */
  withdraw(): Promise<void>;
  /** Reports announcements from now on. Returns a function that ends the watch. */
  watch(watcher: RosterWatcher): () => void;
  /**
   * Reads the roster after this member's last announcement was stored, so of two members that announce and read
   * at the same time, at least one finds the other. It may reject although messages flow.
   */
  roster(): Promise<Roster>;

  close(): Promise<void>;
}

export function checkSize(payload: string, limit = MAX_MESSAGE_BYTES): void {
  // UTF-8 takes at most three bytes for each unit of a string, so short text need not be measured.
  if (payload.length * 3 <= limit) return;
  const bytes = Buffer.byteLength(payload);
  if (bytes > limit) throw new Refusal('oversized', `A message of ${bytes} bytes is over the limit of ${limit}`);
}

export const notConnected = (): Refusal => new Refusal('no-route', 'The bus is not connected');
