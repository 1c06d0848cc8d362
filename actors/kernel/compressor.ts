// Compresses the objects of other replicas' shares. It waits for a lull, so that a version which is soon replaced, or
// a share which is about to be taken on at start-up, costs nothing, and a burst has the processor to itself.
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { inSlices, type Clock, type Timer } from '../../protocols/runtime/clock.js';

export const COMPRESS_DELAY_MS = 2000;
/** Either of these ends the wait for a lull, which bounds the memory that waiting takes. */
export const LONGEST_COMPRESS_DELAY_MS = 30_000;
export const MOST_UNCOMPRESSED = 2000;
const DICTIONARY_BYTES = 4096;

/** Objects of one kind are much alike, so the first that is compressed serves as the dictionary for all. */
export class Codec {
  #dictionary?: Buffer;

  /** Undefined for an object that nests more deeply than JSON.stringify can go. */
  compress(object: object): string | undefined {
    try {
      const bytes = Buffer.from(JSON.stringify(object));
      this.#dictionary ??= Buffer.from(bytes.subarray(0, DICTIONARY_BYTES));
      // One byte a character, and none of a Buffer's overhead.
      return deflateRawSync(bytes, this.#options()).toString('latin1');
    } catch (error) {
      if (error instanceof RangeError) return undefined;
      throw error;
    }
  }

  decompress(compressed: string): unknown {
    return JSON.parse(inflateRawSync(Buffer.from(compressed, 'latin1'), this.#options()).toString());
  }

  /** zlib's defaults allocate 300 KB a call. */
  #options(): object {
    return { dictionary: this.#dictionary, windowBits: 13, memLevel: 4, chunkSize: 4096 };
  }
}

/** When a store last changed. The stores of a process share one, since a burst in any of them needs the processor. */
export interface Activity {
  changedAt: number;
}

export class Compressor {
  readonly #clock: Clock;
  readonly #compress: (key: string, codec: Codec) => void;
  readonly #codec = new Codec();
  #due = new Set<string>();
  #timer?: Timer;
  readonly #activity: Activity;

  constructor(clock: Clock, compress: (key: string, codec: Codec) => void, activity: Activity = { changedAt: 0 }) {
    this.#activity = activity;
    this.#clock = clock;
    this.#compress = compress;
  }

  later(key: string): void {
    this.#due.add(key);
    this.#activity.changedAt = this.#clock.monotonic();
    if (!this.#timer) this.#awaitLull(this.#activity.changedAt + LONGEST_COMPRESS_DELAY_MS);
  }

  /** Warm handles that are being claimed leave the store, and that is no lull either. */
  left(key: string): void {
    if (this.#due.delete(key)) this.#activity.changedAt = this.#clock.monotonic();
  }

  stop(): void {
    this.#timer?.cancel();
    [this.#due, this.#timer] = [new Set(), undefined];
  }

  #awaitLull(deadline: number): void {
    const waitMs = (): number =>
      Math.min(this.#activity.changedAt + COMPRESS_DELAY_MS, deadline) - this.#clock.monotonic();
    this.#timer = this.#clock.after(waitMs(), () => {
      if (waitMs() >= 1 && this.#due.size < MOST_UNCOMPRESSED) return this.#awaitLull(deadline);
      const due = this.#due;
      [this.#due, this.#timer] = [new Set(), undefined];
      void inSlices(due, (one) => this.#compress(one, this.#codec));
    });
  }
}
