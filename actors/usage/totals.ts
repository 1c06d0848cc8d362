// The usage counters' values in one process, with a bound on how many series they make (U3).
import type { Account } from '../rules/usage/period.js';

export const MAX_ACCOUNTS = 1000;
/** Namespaces come and go, and those that have gone must not use up the bound. */
const FORGET_AFTER_MS = 3_600_000;
/** No object can have this name. */
const OTHER = '(other)';

export interface Total {
  readonly account: Account;
  seconds: number;
  cost: number;
}

export class Totals {
  readonly #totals = new Map<string, Total & { grewAt: number; isShown?: boolean }>();

  add(wanted: Account, seconds: number, costPerHour: number, now: number): void {
    const hasRoom = this.#totals.size < MAX_ACCOUNTS || this.#totals.has(JSON.stringify(wanted));
    const account = hasRoom ? wanted : (Object.fromEntries(Object.keys(wanted).map((key) => [key, OTHER])) as Account);
    const key = JSON.stringify(account);
    const total = this.#totals.get(key) ?? { account, seconds: 0, cost: 0, grewAt: now };
    total.seconds += seconds;
    total.cost += (seconds * costPerHour) / 3600;
    total.grewAt = now;
    this.#totals.set(key, total);
  }

  /** A series starts at 0 and shows its value from the next scrape, because `increase` misses a first sample. */
  show(now: number): Total[] {
    return [...this.#totals].map(([key, total]) => {
      const shown = total.isShown ? { ...total } : { ...total, seconds: 0, cost: 0 };
      if (total.isShown && now - total.grewAt > FORGET_AFTER_MS) this.#totals.delete(key);
      total.isShown = true;
      return shown;
    });
  }
}
