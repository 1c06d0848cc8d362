import { seededRandom, type Random } from '../../protocols/runtime/random.js';

/** A seeded source with the draws that workloads and faults need. */
export class Dice implements Random {
  readonly fraction: Random['fraction'];
  readonly hex: Random['hex'];

  constructor(seed: number) {
    ({ fraction: this.fraction, hex: this.hex } = seededRandom(seed));
  }

  /** An independent source, so that more draws in one part do not shift those of another. */
  fork(): Dice {
    return new Dice(this.int(0, 2 ** 31 - 1));
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  /** Both ends included. */
  int(least: number, most: number): number {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  /** Milliseconds, with each order of magnitude as likely as any other. `least` is at least 1. */
  span(least: number, most: number): number {
    return Math.round(least * (most / least) ** this.fraction());
  }

  /** Undefined if there are none. */
  pick<T>(items: readonly [T, ...T[]]): T;
  pick<T>(items: readonly T[]): T | undefined;
  pick<T>(items: readonly T[]): T | undefined {
    return items[Math.floor(this.fraction() * items.length)];
  }

  /** A key, as likely as its weight. Undefined if no weight is positive. */
  weighted(weights: Readonly<Record<string, number>>): string | undefined {
    let left = this.fraction() * Object.values(weights).reduce((sum, weight) => sum + weight, 0);
    return Object.keys(weights).find((key) => (left -= weights[key]!) < 0);
  }
}
