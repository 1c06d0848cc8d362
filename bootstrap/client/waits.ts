// Waiting for the operator's answer.
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import { ClaimError } from './errors.js';
import type { WaitOptions } from './options.js';
import type { Progress } from './progress.js';
import type { Session } from './session.js';
import { titleOf } from './writes.js';

/** A running operator answers a change in well under a second. */
const ANSWER_MS = 30_000;

/** The same options, whose `onProgress` is not told the same thing twice in a row. */
export function withoutRepeats({ signal, onProgress }: WaitOptions): WaitOptions {
  let last = '';
  return {
    signal,
    onProgress(progress) {
      const text = `${progress.reason} ${progress.message}`;
      if (text !== last) onProgress?.(progress);
      last = text;
    },
  };
}

export const failure = (object: KubernetesObject, { reason, message }: Progress): ClaimError =>
  new ClaimError(reason, `${titleOf(object)} has failed (${reason}): ${message}`);

/** For a change that has been stored, and that an operator should take up at once. The wait is aborted if none does. */
export async function answered<T>(
  { runtime, names }: Session,
  object: KubernetesObject,
  signal: AbortSignal | undefined,
  wait: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const stored = `${titleOf(object)} holds the request, but`;
  if (names.isIgnored(object))
    throw new ClaimError('NotSeen', `${stored} no operator will answer it while it has the label ${names.keys.ignore}`);
  const message = `${stored} no operator has answered it. Is one running?`;
  const deadline = new AbortController();
  const timer = runtime.clock.after(ANSWER_MS, () => deadline.abort(new ClaimError('NotSeen', message)));
  try {
    return await wait(signal ? AbortSignal.any([signal, deadline.signal]) : deadline.signal);
  } finally {
    timer.cancel();
  }
}

/** For work that changes nothing, and so need not be seen to its end. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason as Error);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
  });
}
