// What the people who look after an object are told about its handlers: log lines, and Warning events on the object.
import type { Clock } from '../../protocols/runtime/clock.js';
import { messageOf, type LogFields, type Logger } from '../../protocols/runtime/log.js';
import { loggable, TerminalError } from '../kernel/errors.js';
import type { ObjectEvent } from '../kernel/events.js';
import type { ContextLogger } from './definition/context.js';
import { TemporaryError, type Outcome } from './definition/outcome.js';

const LEVELS = ['debug', 'info', 'warn', 'error'] as const;
type Level = (typeof LEVELS)[number];

const SLOW_MS = 60_000;

/** @param also is told of every line, without its fields */
export function contextLogger(make: () => Logger, also?: (level: Level, message: string) => void): ContextLogger {
  // Most contexts log nothing, and a child of pino's costs more than the rest of one.
  let log: Logger | undefined;
  const at =
    (level: Level) =>
    (first: LogFields | string, second = '') => {
      const [fields, message] = typeof first === 'string' ? [{}, first] : [first, second];
      (log ??= make())[level](fields, message);
      also?.(level, message);
    };
  const child = (fields: LogFields): ContextLogger => contextLogger(() => (log ??= make()).child(fields), also);
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error'), child };
}

export class Reports {
  /** Also posts its lines as events, if the controller has asked for that (R45). */
  readonly log: ContextLogger;
  readonly #clock: Clock;
  readonly #postsFrom: number;

  constructor(
    makeLog: () => Logger,
    clock: Clock,
    readonly post: (event: ObjectEvent) => void,
    postLogsFrom?: Level,
  ) {
    this.#clock = clock;
    this.#postsFrom = postLogsFrom ? LEVELS.indexOf(postLogsFrom) : Infinity;
    this.log = contextLogger(makeLog, (level, message) => {
      if (this.#posts(level)) post({ type: level === 'info' ? 'Normal' : 'Warning', reason: 'Logging', message });
    });
  }

  outcome(handler: string, outcome: Outcome): void {
    const { error } = outcome;
    const fields = { handler, ...stackOf(error) };
    const what = `Handler '${handler}'`;
    if (outcome.is === 'failure')
      this.#alert('error', 'HandlerFailed', fields, `${what} failed permanently: ${outcome.message}`);
    else if (outcome.is === 'retry') {
      const message = `${what} failed, and is retried in ${outcome.delayMs / 1000} s: ${outcome.message}`;
      this.#alert('warn', 'HandlerFailed', fields, message);
    } else if (error !== undefined) this.log.warn(fields, `${what} failed, which is ignored: ${messageOf(error)}`);
    else this.log.info(fields, `${what} succeeded`);
  }

  failed(handler: string, error: unknown): void {
    this.#alert(
      'warn',
      'HandlerFailed',
      { handler, ...stackOf(error) },
      `Handler '${handler}' failed: ${messageOf(error)}`,
    );
  }

  /** Warns when the work has run for a minute, and again each time that doubles, until it ends or is given up. */
  async attend<R>(what: string, signal: AbortSignal, work: () => R | Promise<R>): Promise<R> {
    const result = work();
    if (!(result instanceof Promise)) return result;
    const remind = (spentMs: number): void => {
      if (signal.aborted) return;
      this.#alert('warn', 'HandlerSlow', {}, `${what} is still running after ${spentMs / 1000} s`);
      timer = this.#clock.after(spentMs, () => remind(2 * spentMs));
    };
    let timer = this.#clock.after(SLOW_MS, () => remind(SLOW_MS));
    const cancel = (): void => timer.cancel();
    signal.addEventListener('abort', cancel);
    try {
      return await result;
    } finally {
      cancel();
      signal.removeEventListener('abort', cancel);
    }
  }

  #posts(level: Level): boolean {
    return LEVELS.indexOf(level) >= this.#postsFrom;
  }

  #alert(level: Level, reason: string, fields: LogFields, message: string): void {
    this.log[level](fields, message);
    if (!this.#posts(level)) this.post({ type: 'Warning', reason, message });
  }
}

/** Only an error that the handler did not throw on purpose is worth its stack. */
function stackOf(error: unknown): LogFields {
  const isUnexpected = error instanceof Error && !(error instanceof TemporaryError || error instanceof TerminalError);
  return isUnexpected ? { err: loggable(error) } : {};
}
