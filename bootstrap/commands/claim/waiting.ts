// The wait of `claim`: what it prints meanwhile, and the signals and the timeout that end it.
import { systemClock, type Timer } from '../../../protocols/runtime/clock.js';
import { ClaimError } from '../../client/errors.js';
import type { Progress } from '../../client/index.js';
import { millisecondsOf } from '../../client/times.js';
import { exitCodeFor } from './child.js';
import type { ClaimFlags } from './request.js';
import { say } from './tenant.js';

const STOPS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;
/** Every claim is unseen for a moment. */
const UNSEEN_MS = 3000;

export class Interrupted extends Error {
  constructor(readonly exitCode: number) {
    super('Interrupted');
  }
}

export class Waiting {
  readonly #stop = new AbortController();
  readonly signal: AbortSignal = this.#stop.signal;
  readonly #timeout: Timer | undefined;
  #unseen: Timer | undefined;
  #last: Progress | undefined;
  #isOver = false;

  constructor(private readonly flags: ClaimFlags) {
    for (const signal of STOPS) process.on(signal, this.#interrupt);
    if (flags.timeout === undefined) return;
    this.#timeout = systemClock.after(millisecondsOf('--timeout', flags.timeout), () => {
      const cause = this.#last ? ` (${this.#last.reason}): ${this.#last.message}` : '';
      this.#stop.abort(new ClaimError('TimedOut', `It was not ready within ${flags.timeout}${cause}`));
    });
  }

  readonly onProgress = (progress: Progress): void => {
    const { reason, message } = (this.#last = progress);
    this.#unseen?.cancel();
    if (reason !== 'NotSeen') this.note(`waiting (${reason}): ${message}`);
    else this.#unseen = systemClock.after(UNSEEN_MS, () => this.note(`waiting: ${message}. Is one running?`));
  };

  note(text: string): void {
    if (!this.flags.quiet) say(text);
  }

  /** From now on, signals are for the command, or have to wait for the release. */
  end(): void {
    this.#isOver = true;
    this.#timeout?.cancel();
    this.#unseen?.cancel();
  }

  close(): void {
    this.end();
    for (const signal of STOPS) process.off(signal, this.#interrupt);
  }

  /** The first signal leaves time to release the claim. A second one does not, unless a command has them. */
  readonly #interrupt = (signal: NodeJS.Signals): void => {
    if (this.#isOver && process.listenerCount(signal) > 1) return;
    if (this.signal.reason instanceof Interrupted) process.exit(exitCodeFor(signal));
    this.#stop.abort(new Interrupted(exitCodeFor(signal)));
  };
}
