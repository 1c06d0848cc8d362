// An operator's start-up and clean-up hooks, and its own probes (R85). They run on every replica.
import { settlesWithin, sleep } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Handler, OperatorContext } from './definition/context.js';
import { TemporaryError } from './definition/outcome.js';
import { Reports } from './reports.js';
import type { OperatorServices } from './services.js';

export type ProbeKind = 'liveness' | 'readiness';

export interface Hooks {
  readonly startup: Handler<OperatorContext, unknown>[];
  readonly cleanup: Handler<OperatorContext, unknown>[];
  readonly probes: {
    readonly kind: ProbeKind;
    readonly name: string;
    readonly run: Handler<OperatorContext, unknown>;
  }[];
}

const PROBE_TIMEOUT_MS = 5000;

export class Lifecycle {
  readonly #hooks: Hooks;
  readonly #context: OperatorServices['context'];
  readonly #stopping = new AbortController();
  #hasStarted = false;

  constructor(hooks: Hooks, { kernel, context }: OperatorServices) {
    this.#hooks = hooks;
    this.#context = context;
    kernel.add({ stop: () => this.#cleanUp(kernel.graceMs) });
  }

  /** Runs the hooks in order. Only a TemporaryError is retried. */
  async startUp(): Promise<void> {
    const { log, clock } = this.#context;
    const { signal } = this.#stopping;
    const reports = new Reports(
      () => log,
      clock,
      () => undefined,
    );
    for (const hook of this.#hooks.startup) {
      while (!signal.aborted) {
        try {
          await reports.attend('A start-up hook', signal, () => hook({ ...this.#context, signal }));
          break;
        } catch (error) {
          if (signal.aborted) return;
          if (!(error instanceof TemporaryError))
            throw new Error(`A start-up hook failed: ${messageOf(error)}`, { cause: error });
          log.warn(`A start-up hook failed, and is retried in ${error.delayMs / 1000} s: ${error.message}`);
          await sleep(clock, error.delayMs, signal);
        }
      }
    }
    this.#hasStarted = !signal.aborted;
  }

  /** The names of the probes that fail. None runs before start-up has made what it may look at. */
  async failing(kind: ProbeKind): Promise<string[]> {
    const probes = this.#hooks.probes.filter((probe) => this.#hasStarted && probe.kind === kind);
    const passed = await Promise.all(
      probes.map(({ name, run }) =>
        this.#attempt(`The ${kind} probe '${name}'`, PROBE_TIMEOUT_MS, async (context) => {
          if ((await run(context)) === false) throw new Error('it returned false');
        }),
      ),
    );
    return probes.filter((_, index) => !passed[index]).map(({ name }) => name);
  }

  async #cleanUp(graceMs: number): Promise<void> {
    this.#stopping.abort();
    if (!this.#hasStarted) return;
    for (const hook of this.#hooks.cleanup.toReversed()) await this.#attempt('A clean-up hook', graceMs, hook);
  }

  /** Whether it succeeded in time. If not, the log says why. */
  async #attempt(what: string, limitMs: number, run: Handler<OperatorContext, unknown>): Promise<boolean> {
    const { log, clock } = this.#context;
    const abort = new AbortController();
    try {
      const work = Promise.resolve(run({ ...this.#context, signal: abort.signal }));
      if (!(await settlesWithin(clock, limitMs, work))) throw new Error(`it took over ${limitMs / 1000} s`);
      await work;
      return true;
    } catch (error) {
      abort.abort();
      log.warn(`${what} failed: ${messageOf(error)}`);
      return false;
    }
  }
}
