// Sends the writes that only change a shard label: some at once, and the rest one after another.
import { isOutrightRefusal, isStale } from '../../protocols/kubernetes/errors.js';
import { isTerminating, nameOf, type KubernetesObject } from '../../protocols/kubernetes/object.js';
import { inSlices, sleep, type Timer } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Counter } from '../../protocols/runtime/metrics.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import type { Cached } from '../kernel/cached.js';
import { REFUSAL_MEMORY_MS } from '../kernel/label-writes.js';
import { shardNamed } from '../kernel/shard-label.js';
import type { Store } from '../kernel/store.js';

export interface Subject<T extends KubernetesObject = KubernetesObject, Digest = unknown> {
  readonly store: Pick<Store<T, Digest>, 'kind' | 'entry' | 'entries' | 'relabel' | 'labelWrites'>;
  /** The label that this replica would have it carry. */
  wanted(cached: Cached<T, Digest>): string | undefined;
  isLeftAlone(object: T): boolean;
}

/** Between two labels that are added, so a replica adds at most 50 a second. */
export const PACE_MS = 20;
/** The two halves of a pair come and go a moment apart, and a write that carries the label may be on its way. */
export const SETTLE_MS = 250;
const RETRY_MS = 2000;
/** Something that keeps taking the label off an object wins, until the count is forgotten. */
export const MOST_ADDITIONS = 3;

type Queue = Map<string, { readonly subject: Subject; readonly key: string }>;

export class Relabelling {
  readonly #runtime: Runtime;
  readonly #writes: Counter<'change' | 'outcome'>;
  readonly #stopping = new AbortController();
  /** By uid, as are the others. */
  #noticed: Queue = new Map();
  readonly #paced: Queue = new Map();
  readonly #inFlight = new Set<string>();
  readonly #additions = new Map<string, number>();
  #additionsForgottenAt = 0;
  #isPacing = false;
  #settling?: Timer;
  #nextReview?: Timer;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#writes = runtime.metrics.counter({
      name: 'poolkeeper_shard_label_writes_total',
      help: 'Writes that changed nothing but the shard label',
      labels: ['change', 'outcome'],
    });
    const help = 'Objects of this replica that wait for their shard label';
    runtime.metrics.gauge({ name: 'poolkeeper_shard_labels_pending', help, labels: [] }, () => [
      [{}, this.#paced.size],
    ]);
  }

  check<T extends KubernetesObject, Digest>(of: Subject<T, Digest>, key: string): void {
    const subject = of as unknown as Subject;
    const cached = subject.store.entry(key);
    if (!cached || subject.wanted(cached) === cached.label || this.#stopping.signal.aborted) return;
    this.#noticed.set(cached.uid, { subject, key });
    this.#settling ??= this.#runtime.clock.after(SETTLE_MS, () => {
      const noticed = this.#noticed;
      [this.#noticed, this.#settling] = [new Map(), undefined];
      void inSlices(noticed, ([uid, item]) => this.#sort(uid, item.subject, item.key));
    });
  }

  /** Checks every object, and calls `again` after that interval. */
  async review(subjects: readonly Subject[], intervalMs: number, again: () => void): Promise<void> {
    this.#nextReview?.cancel();
    if (this.#stopping.signal.aborted) return;
    this.#nextReview = this.#runtime.clock.after(intervalMs, again);
    for (const subject of subjects) await inSlices(subject.store.entries(), ({ key }) => this.check(subject, key));
  }

  stop(): void {
    this.#stopping.abort();
    this.#settling?.cancel();
    this.#nextReview?.cancel();
  }

  #sort(uid: string, subject: Subject, key: string): void {
    const change = this.#changeOf(subject, key);
    if (!change) return;
    if (!change.isAddition) return void this.#write(subject, key);
    this.#paced.set(uid, { subject, key });
    if (!this.#isPacing) void this.#pace();
  }

  async #pace(): Promise<void> {
    const { signal } = this.#stopping;
    this.#isPacing = true;
    for (const [uid, { subject, key }] of this.#paced) {
      this.#paced.delete(uid);
      if (!this.#changeOf(subject, key)) continue;
      await this.#write(subject, key);
      await sleep(this.#runtime.clock, PACE_MS, signal);
    }
    this.#isPacing = false;
  }

  #changeOf(
    subject: Subject,
    key: string,
  ): { object: KubernetesObject; value: string | undefined; isAddition: boolean } | undefined {
    const cached = subject.store.entry(key);
    if (!cached || this.#inFlight.has(cached.uid) || this.#stopping.signal.aborted) return undefined;
    const [wanted, { object, label, uid }] = [subject.wanted(cached), cached];
    if (wanted === label || subject.isLeftAlone(object)) return undefined;
    // Taking a label off is the one change that nothing is likely to refuse. The right one follows at its own pace.
    const isAddition = shardNamed(wanted) !== undefined && label === undefined;
    if (!isAddition) return { object, value: shardNamed(wanted) === undefined ? wanted : undefined, isAddition };
    const isFutile =
      subject.store.labelWrites!.isRefusedIn(nameOf(key).namespace) || this.#additionsTo(uid) >= MOST_ADDITIONS;
    return isFutile || isTerminating(object) ? undefined : { object, value: wanted, isAddition };
  }

  #additionsTo(uid: string): number {
    const time = this.#runtime.clock.monotonic();
    if (time - this.#additionsForgottenAt >= REFUSAL_MEMORY_MS) {
      this.#additions.clear();
      this.#additionsForgottenAt = time;
    }
    return this.#additions.get(uid) ?? 0;
  }

  async #write(subject: Subject, key: string): Promise<void> {
    const { clock, log } = this.#runtime;
    const { signal } = this.#stopping;
    const { store } = subject;
    const { object, value, isAddition } = this.#changeOf(subject, key)!;
    const { uid, namespace, resourceVersion } = object.metadata;
    const change = isAddition ? 'added' : 'corrected';
    this.#inFlight.add(uid);
    let isWorthRetrying = false;
    try {
      await store.relabel(object, value, { priority: isAddition ? 'background' : 'normal', flow: namespace, signal });
      if (isAddition) this.#additions.set(uid, this.#additionsTo(uid) + 1);
      this.#writes.inc({ change, outcome: 'written' });
    } catch (error) {
      this.#writes.inc({ change, outcome: isStale(error) ? 'conflict' : 'failed' });
      isWorthRetrying = !isOutrightRefusal(error) && !isStale(error);
      if (isAddition && !isStale(error)) this.#additions.set(uid, this.#additionsTo(uid) + 1);
      if (isAddition && isOutrightRefusal(error)) store.labelWrites!.noteRefusal(namespace);
      else if (!isStale(error))
        log.warn({ kind: store.kind.kind, key }, `Could not set the shard label: ${messageOf(error)}`);
    }
    const retry = (): void => {
      this.#inFlight.delete(uid);
      // An object that has not changed would only get the same answer.
      if (isWorthRetrying || store.entry(key)?.version !== resourceVersion) this.check(subject, key);
    };
    if (isWorthRetrying) void sleep(clock, RETRY_MS, signal).then(retry);
    else retry();
  }
}
