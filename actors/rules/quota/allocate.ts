// Allocation (Q19 to Q27): a pure function from a budget, a ledger and claims to the next ledger.
import type { Verdict } from '../../../protocols/kubernetes/conditions.js';
import { amountOf, readAmounts, sameAmounts, type Amounts } from '../../../protocols/quota/amounts.js';
import { add, atLeastZero, formatQuantity, type Quantity } from '../../../protocols/quota/quantity.js';
import type { QuotaClaim, QuotaPool } from '../../../protocols/quota/resources.js';
import { claimProblem, isInUse, isObserved } from './claim.js';
import { verdict } from './conditions.js';
import { entryFor, type Entry, type Ledger } from './ledger.js';

export interface Candidate {
  readonly uid: string;
  readonly name: string;
  readonly namespace: string;
  readonly createdAt: number;
  readonly amounts: Amounts;
  /** Keeps its old entry when a resize does not fit (Q54). */
  readonly keepsEntry: boolean;
  /** Not assigned yet. It holds its place in the queue and the room that it would get, and gets no entry (Q19). */
  readonly isJoining?: boolean;
}

export interface Demand {
  readonly hard: Amounts;
  readonly isOrdered: boolean;
  readonly ledger: Ledger;
  readonly candidates: readonly Candidate[];
  /** Uids whose entries stay as they are although they are not candidates. Any other such entry is dropped. */
  readonly held: ReadonlySet<string>;
}

export type Exhaustion = Readonly<Record<'available' | 'requesting', Quantity>>;

export interface Allocation {
  readonly ledger: Ledger;
  /** The `Exhausted` condition of each candidate, by uid. */
  readonly verdicts: ReadonlyMap<string, Verdict>;
  readonly exhaustions: ReadonlyMap<string, Exhaustion>;
}

/** etcd stores no object above 1.5 MiB, and a ledger that cannot be stored would block every claim of its pool. */
export const MAX_LEDGER_BYTES = 1024 * 1024;
/** Resources that the pool lacks are named by tenants, so only this many are listed in its status. */
const MAX_FOREIGN_EXHAUSTIONS = 64;

const FITS = verdict('Exhausted', false, 'NoExhaustions', 'resource claimable from pool');
const LEDGER_FULL = verdict(
  'Exhausted',
  true,
  'PoolExhausted',
  'the ledger of the pool has reached its limit of 1 MiB',
);

/** Oldest first, then by name, then by namespace (Q19). */
export function inQueueOrder(a: Omit<Candidate, 'amounts' | 'keepsEntry'>, b: typeof a): number {
  const compare = (x: string, y: string): number => (x < y ? -1 : x > y ? 1 : 0);
  return a.createdAt - b.createdAt || compare(a.name, b.name) || compare(a.namespace, b.namespace);
}

/** Repeats until a round changes nothing (Q27). That comes, as an entry that matches its claim never changes again. */
export function allocate({ hard, isOrdered, ledger, candidates, held }: Demand): Allocation {
  const queue = [...candidates].sort(inQueueOrder);
  const staying = new Set([...held, ...queue.map(({ uid }) => uid)]);
  const running = new RunningLedger(hard);
  for (const [uid, entry] of ledger) if (staying.has(uid)) running.put(uid, entry);

  for (;;) {
    const changes = running.changes;
    const exhaustions = new Map<string, Exhaustion>();
    const verdicts = new Map(queue.map((claim) => [claim.uid, decide(claim, running, exhaustions, isOrdered)]));
    if (running.changes !== changes) continue;
    for (const { uid, isJoining } of queue) if (isJoining) running.put(uid, undefined);
    return { ledger: running.ledger, verdicts, exhaustions };
  }
}

function decide(
  claim: Candidate,
  running: RunningLedger,
  exhaustions: Map<string, Exhaustion>,
  isOrdered: boolean,
): Verdict {
  const entry = running.ledger.get(claim.uid);
  if (entry && sameAmounts(entry.amounts, claim.amounts)) return FITS;

  const resources = [...claim.amounts.keys()].sort();
  const requested = (resource: string): Quantity => amountOf(claim.amounts, resource);
  const waits = (reason: string, blocked: string[], label: string, other: (resource: string) => Quantity): Verdict => {
    const part = (resource: string): string =>
      `requested: ${resource}=${formatQuantity(requested(resource))}, ${label}: ${resource}=${formatQuantity(other(resource))}`;
    return verdict('Exhausted', true, reason, blocked.map(part).join('; '));
  };

  const queued = isOrdered && !entry ? resources.filter((resource) => exhaustions.has(resource)) : [];
  if (queued.length > 0) return waits('QueueExhausted', queued, 'queued', (r) => exhaustions.get(r)!.requesting);

  const free = new Map(resources.map((resource) => [resource, running.freeOf(resource, entry)]));
  const short = resources.filter((r) => amountOf(free, r).nanos === 0n || amountOf(free, r).nanos < requested(r).nanos);
  const granted = short.length === 0 ? entryFor(claim, claim.amounts) : undefined;
  if (granted && running.hasRoomFor(granted, entry)) {
    running.put(claim.uid, granted);
    return FITS;
  }
  if (granted) return LEDGER_FULL;

  if (entry && !claim.keepsEntry) running.put(claim.uid, undefined);
  for (const resource of short) {
    const first = exhaustions.get(resource);
    if (first) exhaustions.set(resource, { ...first, requesting: add(first.requesting, requested(resource)) });
    else if (running.hard.has(resource) || exhaustions.size < running.hard.size + MAX_FOREIGN_EXHAUSTIONS) {
      exhaustions.set(resource, { available: amountOf(free, resource), requesting: requested(resource) });
    }
  }
  return waits('PoolExhausted', short, 'available', (resource) => amountOf(free, resource));
}

/** A ledger with running totals. */
class RunningLedger {
  readonly ledger = new Map<string, Entry>();
  changes = 0;
  readonly #used = new Map<string, bigint>();
  #bytes = 0;

  constructor(readonly hard: Amounts) {}

  /** What is free for a claim that would give back `own` (Q20, Q22). */
  freeOf(resource: string, own: Entry | undefined): Quantity {
    const { nanos, family } = amountOf(this.hard, resource);
    const others = (this.#used.get(resource) ?? 0n) - amountOf(own?.amounts, resource).nanos;
    return atLeastZero({ nanos: nanos - others, family });
  }

  hasRoomFor(entry: Entry, replaced: Entry | undefined): boolean {
    const growth = sizeOf(entry) - sizeOf(replaced);
    return growth <= 0 || this.#bytes + growth <= MAX_LEDGER_BYTES;
  }

  /** Appends, replaces in place, or removes. */
  put(uid: string, entry: Entry | undefined): void {
    const old = this.ledger.get(uid);
    for (const [resource, { nanos }] of old?.amounts ?? []) this.#use(resource, -nanos);
    for (const [resource, { nanos }] of entry?.amounts ?? []) this.#use(resource, nanos);
    this.#bytes += sizeOf(entry) - sizeOf(old);
    this.changes++;
    if (entry) this.ledger.set(uid, entry);
    else this.ledger.delete(uid);
  }

  #use(resource: string, nanos: bigint): void {
    this.#used.set(resource, (this.#used.get(resource) ?? 0n) + nanos);
  }
}

function sizeOf(entry: Entry | undefined): number {
  return entry ? JSON.stringify(entry.stored).length + 1 : 0;
}

export interface Situation {
  readonly pool: QuotaPool;
  readonly hard: Amounts;
  readonly ledger: Ledger;
  readonly namespaces: ReadonlySet<string>;
  /** The claims that are assigned to the pool, by uid. */
  readonly claims: ReadonlyMap<string, QuotaClaim>;
  /** Uids whose entries cannot be changed now, because the claim could not be read or its quota not lowered. */
  readonly stuck: ReadonlySet<string>;
  /** Claims that are about to be assigned to the pool. */
  readonly joining: readonly QuotaClaim[];
  /** Uids of claims that their quota cannot take. They keep their entries, unless those are `voided`. */
  readonly refused: Pick<ReadonlySet<string>, 'has'>;
  readonly voided: ReadonlySet<string>;
}

/**
 * An entry outlasts its claim's word that it holds it: in a deselected namespace it stays until the claim's actor has
 * disassociated the claim, and a resize waits until that actor has seen the spec, which may also move the claim.
 */
export function demandOf(situation: Situation): Demand {
  const { pool, hard, ledger, namespaces, claims, stuck, joining, refused, voided } = situation;
  const candidates: Candidate[] = [];
  for (const [uid, claim] of claims) {
    if (stuck.has(uid) || refused.has(uid) || !namespaces.has(claim.metadata.namespace) || claimProblem(claim))
      continue;
    if (ledger.has(uid) && !isObserved(claim)) continue;
    // While capacity is stuck or set aside, a resize may fall short only for the moment, and must not cost the entry.
    const keepsEntry = isInUse(claim) || stuck.size + joining.length > 0;
    candidates.push({ ...placeOf(claim), amounts: readAmounts(claim.spec.claim), keepsEntry });
  }
  for (const claim of joining) {
    if (ledger.has(claim.metadata.uid) || claims.has(claim.metadata.uid)) continue;
    candidates.push({ ...placeOf(claim), amounts: readAmounts(claim.spec.claim), keepsEntry: false, isJoining: true });
  }
  const held = new Set([...stuck, ...[...claims.keys()].filter((uid) => !voided.has(uid))]);
  return { hard, isOrdered: pool.spec.config?.orderedQueue === true, ledger, candidates, held };
}

/** What gives a claim its place in the queue. */
export function placeOf({ metadata }: QuotaClaim): Omit<Candidate, 'amounts' | 'keepsEntry'> {
  const { uid, name, namespace, creationTimestamp } = metadata;
  return { uid, name, namespace, createdAt: Date.parse(creationTimestamp) };
}
