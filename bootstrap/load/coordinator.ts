// Runs one scenario against a target: deals it to the workers, gathers their seconds, and always clears up.
import { settlesWithin, sleep, type Clock } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Audit } from './audit.js';
import type { RunNamespaces, Target } from './namespaces.js';
import type { Slice, WorkerControl } from './plan.js';
import type { Result } from './result.js';
import { longestSeconds, type Scenario } from './scenario.js';
import { Timeline, type PoolLevel, type Saturation, type Second } from './timeline.js';

export interface RunOptions {
  readonly run: string;
  readonly scenario: Scenario;
  readonly target: Target;
  readonly namespaces: RunNamespaces;
  readonly workers: readonly WorkerControl[];
  /** A ramp ends when claims queue for longer than this. */
  readonly patienceSeconds: number;
  readonly settleSeconds: number;
  readonly clock: Clock;
  readonly signal: AbortSignal;
  readonly onSecond: (second: Second) => void;
  readonly say: (text: string) => void;
}

interface Account {
  readonly worker: WorkerControl;
  /** Received, and not merged yet. */
  readonly pending: Slice[];
  received: number;
  isDone: boolean;
  isLost: boolean;
}

/** Past the scenario's own bound, for workers that are slow to say that they are done. */
const SLACK_SECONDS = 60;
const STOP_MS = 30_000;
const POLL_MS = 250;

export class Coordinator {
  readonly #options: RunOptions;
  readonly #audit: Audit;
  readonly #accounts: Account[];
  readonly #timeline = new Timeline();
  /** At the start, and at the end of each second. */
  readonly #levels: PoolLevel[] = [];
  readonly #failures: string[] = [];
  #saturation?: Saturation;

  constructor(options: RunOptions) {
    this.#options = options;
    this.#audit = options.namespaces.audit;
    this.#accounts = options.workers.map((worker) => ({
      worker,
      pending: [],
      received: 0,
      isDone: false,
      isLost: false,
    }));
  }

  /** Throws only if the run could not begin. */
  async run(): Promise<Result> {
    const { run, scenario, target, namespaces, workers, clock, signal } = this.#options;
    let begun: { startedAt: string; busy?: Record<string, number> };
    try {
      const site = await namespaces.prepare();
      await Promise.all(
        workers.map((worker, index) => worker.prepare({ site, scenario, index, workers: workers.length })),
      );
      signal.throwIfAborted();
      const [startedAt, busy] = [new Date(clock.now()).toISOString(), target.meterThreads?.()];
      await Promise.all(workers.map((worker) => worker.start()));
      await this.#follow();
      begun = { startedAt, busy: busy?.() };
    } finally {
      await this.#clear();
    }

    const { totals, waits, seconds, problems } = this.#timeline;
    const invariants = this.#audit.verdicts();
    const failures = [...this.#failures, ...(target.errors ?? [])];
    // A ramp is meant to go past what the target can serve.
    const unserved = totals.failed + (this.#saturation ? 0 : totals.timedOut);
    const isSound = failures.length + unserved === 0 && invariants.every(({ breaches }) => breaches === 0);
    return {
      run,
      outcome: !isSound ? 'failed' : signal.aborted ? 'interrupted' : 'passed',
      ...begun,
      target: { kind: target.kind, description: target.description },
      scenario,
      workers: workers.map(({ name }) => name),
      claims: { ...totals, ...this.#audit.served },
      boundMs: waits.bound.percentiles(),
      readyMs: waits.ready.percentiles(),
      lagMs: waits.lag.percentiles(),
      saturation: this.#saturation,
      invariants,
      problems: [...failures, ...problems],
      poolAtStart: this.#levels[0],
      timeline: seconds,
    };
  }

  async #follow(): Promise<void> {
    const { scenario, clock, signal } = this.#options;
    const startedAt = clock.monotonic();
    const elapsed = (): number => (clock.monotonic() - startedAt) / 1000;
    const isOver = (): boolean =>
      signal.aborted || this.#failures.length > 0 || this.#accounts.every(({ isDone }) => isDone);
    // Each worker is asked on its own, so that a silent one holds up neither the others nor an interruption.
    const asking = new Set<Account>();
    for (; !isOver(); await sleep(clock, POLL_MS - ((1000 * elapsed()) % POLL_MS), signal)) {
      while (this.#levels.length <= elapsed()) this.#levels.push(this.#level());
      for (const account of this.#accounts) {
        if (account.isDone || asking.has(account)) continue;
        asking.add(account);
        void this.#collect(account).then(() => asking.delete(account));
      }
      if (elapsed() > longestSeconds(scenario) + SLACK_SECONDS)
        this.#failures.push('The workers did not finish in time');
    }
    this.#levels.push(this.#level());
  }

  #level(): PoolLevel {
    return { available: this.#audit.available.size, ready: this.#audit.ready.size };
  }

  async #collect(account: Account): Promise<void> {
    const from = account.received;
    try {
      const { slices, isDone } = await account.worker.progress(from);
      if (account.received !== from || account.isDone) return;
      account.pending.push(...slices);
      account.received += slices.length;
      account.isDone = isDone;
      for (const key of slices.flatMap(({ lost }) => lost))
        this.#audit.breach('I4', `Claim ${key} was deleted while it was held`);
      this.#merge();
    } catch (error) {
      this.#lose(account, error);
    }
  }

  #lose(account: Account, error: unknown): void {
    if (!account.isLost) this.#failures.push(`The figures are incomplete: ${messageOf(error)}`);
    account.isLost = account.isDone = true;
  }

  /** A second is merged when every worker has sent it or has finished. */
  #merge(): void {
    const { scenario, patienceSeconds, workers, onSecond, say } = this.#options;
    const accounts = this.#accounts;
    while (
      accounts.some(({ pending }) => pending[0]) &&
      accounts.every(({ pending, isDone }) => pending[0] || isDone)
    ) {
      const slices = accounts.flatMap(({ pending }) => pending.shift() ?? []);
      onSecond(this.#timeline.add(slices, this.#levels[this.#timeline.seconds.length + 1] ?? this.#level()));
      if (scenario.shape !== 'ramp' || this.#saturation) continue;
      this.#saturation = this.#timeline.saturation(patienceSeconds);
      if (!this.#saturation) continue;
      say('Saturated: no more claims are made');
      void Promise.allSettled(workers.map((worker) => worker.halt()));
    }
  }

  async #clear(): Promise<void> {
    const { namespaces, clock, settleSeconds, say } = this.#options;
    const stop = async (account: Account): Promise<void> => {
      if (account.isLost) return;
      await account.worker.stop().catch((error: unknown) => this.#lose(account, error));
      while (!account.isDone) await this.#collect(account);
    };
    await settlesWithin(clock, STOP_MS, Promise.all(this.#accounts.map(stop)));
    for (const account of this.#accounts) account.isDone = true;
    say('Cleaning up');
    const failures = await namespaces.clear(clock, 1000 * settleSeconds);
    if (failures.length > 0)
      failures.push(`Remove what is left with: kubectl delete namespace -l ${namespaces.selector}`);
    failures.forEach(say);
    this.#failures.push(...failures);
    this.#merge();
  }
}
