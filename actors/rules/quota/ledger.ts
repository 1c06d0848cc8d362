// The ledger (`status.claims`) in the form that decisions use.
import { covers, readAmounts, sumAmounts, writeAmounts, type Amounts } from '../../../protocols/quota/amounts.js';
import type { LedgerEntry, QuotaPoolStatus } from '../../../protocols/quota/resources.js';

export interface Entry {
  /** Written back as it was read, so that an entry nobody has changed causes no write. */
  readonly stored: LedgerEntry;
  readonly amounts: Amounts;
}

/** By the claim's uid, in the order in which the entries were made. */
export type Ledger = ReadonlyMap<string, Entry>;

export function entryFor({ name, namespace, uid }: Omit<LedgerEntry, 'claims'>, amounts: Amounts): Entry {
  const claims = writeAmounts(amounts);
  return { stored: { name, namespace, uid, claims }, amounts: readAmounts(claims) };
}

/** An amount that could never have been granted, such as a negative one that Capsule let in, is struck out (Q55). */
export function readLedger(status: QuotaPoolStatus | undefined): Ledger {
  const ledger = new Map<string, Entry>();
  for (const stored of Object.values(status?.claims ?? {}).flat()) {
    const amounts = readAmounts(stored.claims);
    const isWhole = amounts.size === Object.keys(stored.claims ?? {}).length;
    ledger.set(stored.uid, isWhole ? { stored, amounts } : entryFor(stored, amounts));
  }
  return ledger;
}

export function writeLedger(ledger: Ledger): QuotaPoolStatus['claims'] {
  const groups = [...byNamespace(ledger)].map(([namespace, entries]) => [namespace, entries.map((e) => e.stored)]);
  return groups.length > 0 ? Object.fromEntries(groups) : undefined;
}

/** Sorted, because the order of a sum decides how it is printed (Q4). */
export function byNamespace(ledger: Ledger): Map<string, Entry[]> {
  const groups = new Map<string, Entry[]>();
  for (const entry of ledger.values()) {
    const group = groups.get(entry.stored.namespace);
    if (group) group.push(entry);
    else groups.set(entry.stored.namespace, [entry]);
  }
  return new Map([...groups].sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function sumsByNamespace(ledger: Ledger): Map<string, Amounts> {
  const groups = [...byNamespace(ledger)];
  return new Map(groups.map(([namespace, entries]) => [namespace, sumAmounts(entries.map(({ amounts }) => amounts))]));
}

/** The namespaces that hold less of some resource afterwards, each with what it then holds. */
export function reductions(before: Ledger, after: Ledger): Map<string, Amounts> {
  const sums = sumsByNamespace(after);
  const reduced = [...sumsByNamespace(before)].filter(([namespace, sum]) => !covers(sums.get(namespace), sum));
  return new Map(reduced.map(([namespace]) => [namespace, sums.get(namespace) ?? new Map()]));
}
