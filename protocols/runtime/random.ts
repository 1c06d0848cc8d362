import { randomBytes } from 'node:crypto';

/** Chance, injectable so that a simulation seed replays exactly. */
export interface Random {
  /** A number from 0 up to, but not including, 1. For jitter and names, not for secrets. */
  fraction(): number;
  /** That many bytes as hexadecimal text. Unguessable, unless the source is seeded. */
  hex(bytes: number): string;
}

/** Every reconcile of a warm handle draws a seed, and a call into OpenSSL costs the same for a few bytes as for these. */
const DRAWN_AT_ONCE = 4096;
let unused = Buffer.alloc(0);

function secretHex(bytes: number): string {
  if (unused.length < bytes) unused = randomBytes(Math.max(bytes, DRAWN_AT_ONCE));
  const text = unused.toString('hex', 0, bytes);
  unused = unused.subarray(bytes);
  return text;
}

export const systemRandom: Random = {
  fraction: () => Math.random(),
  hex: secretHex,
};

/** A repeatable source (SplitMix32) for specs, the simulation and load scenarios. */
export function seededRandom(seed: number): Random {
  let state = Math.imul(seed ^ 0x5bd1e995, 0x2c1b3c6d);
  const fraction = (): number => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  };
  const hex = (bytes: number): string =>
    Buffer.from(Array.from({ length: bytes }, () => Math.floor(fraction() * 256))).toString('hex');
  return { fraction, hex };
}
