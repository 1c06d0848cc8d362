// Random numbers that are stable for one seed and place, and that tell nothing about the seed or another place:
// HMAC-SHA-512 in counter mode. Passwords in running environments come from this stream, so it must never change.

import { createHmac } from 'node:crypto';
import { step } from './budget.js';

const RANGE = 2 ** 48;
const BYTES = 6;

/** A source of whole numbers from 0 up to, and not including, its argument. */
export function chanceStream(seed: string, label: readonly string[]): (bound: number) => number {
  let block = Buffer.alloc(0);
  let used = 0;
  let counter = 0;

  function next(): number {
    if (used + BYTES > block.length) {
      step(30);
      block = createHmac('sha512', seed)
        .update(JSON.stringify([...label, counter++]))
        .digest();
      used = 0;
    }
    used += BYTES;
    return block.readUIntBE(used - BYTES, BYTES);
  }

  return (bound) => {
    // Draws from the uneven end of the range are thrown away, so that every result is equally likely.
    for (;;) {
      const drawn = next();
      if (drawn < RANGE - (RANGE % bound)) return drawn % bound;
    }
  };
}
