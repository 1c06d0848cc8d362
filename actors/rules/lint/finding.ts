import type { Provider } from '../../../protocols/api/resources.js';

export interface Finding {
  /** An error makes something fail. A warning works, though probably not as meant. */
  readonly severity: 'error' | 'warning';
  /** CamelCase, fit for a condition. */
  readonly reason: string;
  /** JSON Pointer into the object. */
  readonly field: string;
  /** For a fault inside a template, its line within that string, from 1. */
  readonly lineInText?: number;
  readonly message: string;
}

/** What the checks know of the world beyond the object. */
export interface Environment {
  provider(name: string): Provider | undefined;
  /** Undefined if nobody has said. */
  readonly etaEnabled?: boolean;
  readonly strictTenancy?: boolean;
  /** Only some providers are known, so one that is missing may exist all the same. */
  readonly isPartial?: boolean;
  /** Poolboy has been running these objects: point out what will now behave differently. */
  readonly isMove?: boolean;
  /** The providers that link to that one. */
  linkersOf?(provider: string): readonly Provider[];
  /** The names that other objects give a provider's templates. Without it, an unknown variable is only a warning. */
  suppliedTo?(provider: string): { vars: Iterable<string>; values: Iterable<string> };
}

export function error(reason: string, field: string, message: string): Finding {
  return { severity: 'error', reason, field, message };
}

export function warning(reason: string, field: string, message: string): Finding {
  return { severity: 'warning', reason, field, message };
}

/** The candidate that a word is most likely a slip for. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let limit = word.length > 5 ? 2 : 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) > limit) continue;
    const edits = editsBetween(word.toLowerCase(), candidate.toLowerCase());
    if (edits <= limit) [best, limit] = [candidate, edits - 1];
  }
  return best;
}

export function didYouMean(word: string, candidates: Iterable<string>): string {
  const match = closest(word, candidates);
  return match === undefined ? '' : `; did you mean ${match}?`;
}

/** Insertions, deletions, substitutions, and swaps of neighbours. */
function editsBetween(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const above = rows[i - 1]!;
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swap =
        i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? rows[i - 2]![j - 2]! + 1 : Infinity;
      row.push(Math.min(above[j]! + 1, row[j - 1]! + 1, above[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1), swap));
    }
    rows.push(row);
  }
  return rows[a.length]![b.length]!;
}
