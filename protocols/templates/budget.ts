// What one string may spend. Rendering is synchronous, so the running budget is held here rather than passed to
// every built-in. Costs are counted, not timed: a template gives the same verdict on any machine.

import { fail } from './errors.js';

export interface Limits {
  /** Units of work, each about one operator or one list item. */
  steps: number;
  /** Nesting of syntax, macro calls, queries and data. */
  depth: number;
  /** UTF-16 units in any one string, the template included. */
  stringLength: number;
  /** Items in any one list or map. */
  listLength: number;
  integerBits: number;
  /** Characters made, plus eight for each list item made. */
  allocation: number;
  /** Running time of a string in the eta style, whose work cannot be counted. */
  milliseconds: number;
}

export const DEFAULT_LIMITS: Readonly<Limits> = Object.freeze({
  steps: 200_000,
  depth: 200,
  stringLength: 1 << 20,
  listLength: 100_000,
  integerBits: 4096,
  allocation: 16 << 20,
  milliseconds: 500,
});

let budget = { limits: DEFAULT_LIMITS, steps: 0, allocated: 0, depth: 0 };

export function withBudget<T>(limits: Limits, work: () => T): T {
  const outer = budget;
  budget = { limits, steps: 0, allocated: 0, depth: 0 };
  try {
    return work();
  } finally {
    budget = outer;
  }
}

export function currentLimits(): Readonly<Limits> {
  return budget.limits;
}

export function step(count = 1): void {
  budget.steps += count;
  if (budget.steps > budget.limits.steps) fail(`the limit of ${budget.limits.steps} steps was exceeded`);
}

/** Charges for characters that native code runs over. */
export function scan(characters: number): void {
  step(characters / 256);
}

/** Charges for characters that are looked at one by one. */
export function crawl(characters: number): void {
  step(characters / 8);
}

export function allocate(size: number): void {
  budget.allocated += size;
  if (budget.allocated > budget.limits.allocation)
    fail(`the limit of ${budget.limits.allocation} bytes in total was exceeded`);
}

export function checkString(length: number): void {
  if (length > budget.limits.stringLength)
    fail(`a string would exceed the limit of ${budget.limits.stringLength} characters`);
}

export function checkList(length: number): void {
  if (length > budget.limits.listLength) fail(`a list would exceed the limit of ${budget.limits.listLength} items`);
}

/** Call before making a string. */
export function reserveString(length: number): void {
  checkString(length);
  allocate(length);
}

/** Accounts for a string that cannot be more than a few times the size of what it was made from. */
export function made(text: string): string {
  reserveString(text.length);
  return text;
}

/** Call before making a list. */
export function reserveList(length: number): void {
  checkList(length);
  allocate(8 * length);
  step(length / 4);
}

export function checkDepth(depth: number): void {
  if (depth > budget.limits.depth) fail(`the limit of ${budget.limits.depth} levels of nesting was exceeded`);
}

/** Runs one level deeper. A failure ends the whole string, so the level need not be unwound then. */
export function nested<T>(work: () => T): T {
  checkDepth(++budget.depth);
  const result = work();
  budget.depth--;
  return result;
}

/** Builds a string piece by piece, refusing as soon as it is too long. */
export class Writer {
  text = '';

  write(piece: string): void {
    checkString(this.text.length + piece.length);
    allocate(piece.length);
    this.text += piece;
  }
}
