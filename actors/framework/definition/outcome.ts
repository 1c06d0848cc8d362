// What becomes of one attempt of a handler, timer or daemon (R23, R24).
import { messageOf } from '../../../protocols/runtime/log.js';
import { TerminalError } from '../../kernel/errors.js';

const DEFAULT_DELAY_MS = 60_000;
/** Ten years: a later retry would not fit a timestamp for long, and means never in any case. */
const LONGEST_DELAY_MS = 315_360_000_000;

/** Throw it to be tried again after the delay. */
export class TemporaryError extends Error {
  override readonly name = 'TemporaryError';
  readonly delayMs: number;

  constructor(message: string, { delayMs = DEFAULT_DELAY_MS, cause }: { delayMs?: number; cause?: unknown } = {}) {
    super(message, { cause });
    if (Number.isNaN(delayMs)) throw new RangeError(`The delay of the temporary error "${message}" is not a number`);
    this.delayMs = Math.min(Math.max(0, delayMs), LONGEST_DELAY_MS);
  }
}

/** Throw it to give up until the object changes. */
export class PermanentError extends TerminalError {
  constructor(message: string) {
    super('Failed', message);
  }
}

export interface RetryOptions {
  /** How to take an error that is neither a TemporaryError nor a PermanentError. `temporary` unless given. */
  readonly errors?: 'temporary' | 'permanent' | 'ignored';
  /** The wait after such an error: 60 s unless given. */
  readonly backoffMs?: number;
  /** The most attempts, the first included. */
  readonly attempts?: number;
  /** No attempt starts later than this after the first. */
  readonly timeoutMs?: number;
}

export type Outcome =
  | { readonly is: 'success'; readonly result?: unknown; readonly error?: unknown }
  | { readonly is: 'failure'; readonly message: string; readonly error?: unknown }
  | { readonly is: 'retry'; readonly message: string; readonly delayMs: number; readonly error?: unknown };

/** The attempts made so far, and the time since the first began. */
export interface Spent {
  readonly attempts: number;
  readonly elapsedMs: number;
}

/** The failure of a handler that may not start another attempt, if it may not. */
export function exhausted({ attempts, timeoutMs }: RetryOptions, spent: Spent): string | undefined {
  if (attempts !== undefined && spent.attempts >= attempts) return `gave up after attempt ${spent.attempts}`;
  if (timeoutMs !== undefined && spent.elapsedMs >= timeoutMs) return `out of time after ${timeoutMs} ms`;
  return undefined;
}

export function outcomeOfError(error: unknown, options: RetryOptions, spent: Spent): Outcome {
  const message = messageOf(error);
  const mode =
    error instanceof TemporaryError ? 'temporary' : error instanceof TerminalError ? 'permanent' : options.errors;
  if (mode === 'ignored') return { is: 'success', error };
  if (mode === 'permanent') return { is: 'failure', message, error };
  const delayMs = error instanceof TemporaryError ? error.delayMs : (options.backoffMs ?? DEFAULT_DELAY_MS);
  const limit = exhausted(options, { ...spent, elapsedMs: spent.elapsedMs + delayMs });
  return limit ? { is: 'failure', message: `${message} (${limit})`, error } : { is: 'retry', message, delayMs, error };
}
