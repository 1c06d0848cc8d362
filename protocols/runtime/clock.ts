export interface Timer {
  cancel(): void;
}

/** Time, injectable so that specs and the simulation can drive it. All values are milliseconds. */
export interface Clock {
  /** Wall time since the epoch. It may jump, and differs between replicas. */
  now(): number;
  /** Time since an arbitrary start. It never jumps back; use it for deadlines and intervals. */
  monotonic(): number;
  after(ms: number, callback: () => void): Timer;
}

// Node fires a timer above 2^31-1 ms at once, so long waits are cut into pieces (R38).
const LONGEST_PIECE_MS = 600_000;

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonic: () => performance.now(),
  after(ms, callback) {
    let timeout: NodeJS.Timeout;
    const wait = (left: number): void => {
      timeout =
        left > LONGEST_PIECE_MS
          ? setTimeout(wait, LONGEST_PIECE_MS, left - LONGEST_PIECE_MS)
          : setTimeout(callback, Math.max(0, Math.ceil(left)));
    };
    wait(ms);
    return { cancel: () => clearTimeout(timeout) };
  },
};

/** Resolves once the event loop has turned: ready promises have run, and what they sent has left the process. */
export const nextTurn = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

/** Resolves after `ms`, or as soon as the signal aborts. It never rejects. */
export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const timer = clock.after(ms, finish);
    signal?.addEventListener('abort', finish);
    function finish(): void {
      timer.cancel();
      signal?.removeEventListener('abort', finish);
      resolve();
    }
  });
}

/** Waits for the work or the deadline, whichever comes first, and says whether the work settled. */
export function settlesWithin(clock: Clock, ms: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = clock.after(ms, () => resolve(false));
    const settled = (): void => {
      timer.cancel();
      resolve(true);
    };
    work.then(settled, settled);
  });
}

const SLICE = 500;

/**
 * Visits the items, the first slice at once, and lets the event loop turn between slices. Taking over 100,000 objects
 * in one go would stop the heartbeats for long enough to count as dead. Slices go by count so that a seed replays.
 */
export async function inSlices<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
  let visited = 0;
  for (const item of items) {
    if (visited++ % SLICE === 0 && visited > 1) await nextTurn();
    visit(item);
  }
}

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
