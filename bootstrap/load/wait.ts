import { sleep, type Clock } from '../../protocols/runtime/clock.js';

const POLL_MS = 200;

/** Says whether it became so before the time was up or the signal aborted. */
export async function waitUntil(clock: Clock, isSo: () => boolean, ms: number, signal?: AbortSignal): Promise<boolean> {
  const deadline = clock.monotonic() + ms;
  while (!isSo()) {
    if (signal?.aborted || clock.monotonic() >= deadline) return false;
    await sleep(clock, POLL_MS, signal);
  }
  return true;
}
