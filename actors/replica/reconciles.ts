// The one limiter of claims' and handles' reconciles, so that handles yield to binding even while the claims are waiting
// for another replica. All replicas compete for one API server, so it also yields to a burst on any of them.
import { BEHIND_AFTER_MS, Bursts } from '../../protocols/runtime/bursts.js';
import { Limiter } from '../../protocols/runtime/limiter.js';
import type { Kernel } from '../kernel/kernel.js';

const HELD_BACK = `Work on this namespace's bound claims is over ${BEHIND_AFTER_MS / 1000} s behind, so its new claims are bound slowly until that has caught up`;

export function limitReconciles({ group, runtime: { clock, log, metrics } }: Kernel): Limiter {
  const help = "Times that a namespace's new claims were held back, because work on its bound ones was behind";
  const floods = metrics.counter({ name: 'poolkeeper_claim_floods_total', help, labels: [] });
  const bursts = new Bursts({
    // The group may start actors, which must not happen in the middle of the limiter's bookkeeping.
    changed: (isOn) => queueMicrotask(() => group.setBurst?.(isOn)),
    heldBack: (namespace) => {
      floods.inc({});
      log.warn({ namespace }, HELD_BACK);
    },
  });
  const limiter = new Limiter(64, 1, 16, { clock, bursts });
  group.subscribe({ ownershipChanged: async () => {}, burstChanged: (isOn) => limiter.setBurstElsewhere(isOn) });
  return limiter;
}
