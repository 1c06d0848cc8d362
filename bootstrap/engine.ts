// An operator is idle for minutes and then has milliseconds, so its code is seldom hot, and it lives under a
// memory limit. V8's defaults suit neither. Call this before the operator's modules are loaded.
import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const FLAGS = [
  // Compile on first use, and keep what has been compiled through a quiet spell.
  '--always-sparkplug',
  '--no-lazy-feedback-allocation',
  '--no-flush-bytecode',
  // Optimise only what stays hot, or the compiler competes with the first burst. Later releases lack this flag.
  ...(process.versions.node.startsWith('20.') ? ['--interrupt-budget=1500000'] : []),
  // Collect when the heap has grown by half, where V8 would let it quadruple.
  '--heap-growing-percent=50',
  // undici parses HTTP in WebAssembly, and optimising that takes tens of MiB for a moment.
  '--liftoff-only',
];

/** Half of a heap this large is too much to leave to garbage, so from then on it is collected more often. */
const LARGE_HEAP_BYTES = 256 * 2 ** 20;
const LARGE_HEAP_FLAG = '--heap-growing-percent=15';

export function tuneEngine(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
  const timer = setInterval(() => {
    if (getHeapStatistics().used_heap_size < LARGE_HEAP_BYTES) return;
    setFlagsFromString(LARGE_HEAP_FLAG);
    clearInterval(timer);
  }, 1000).unref();
}
