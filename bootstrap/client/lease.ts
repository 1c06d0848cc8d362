// Keeps a claim's lease by changing an annotation. The operator only notes that it changes, so no clocks are compared.
import type { Claim } from '../../protocols/api/resources.js';
import { ApiError, isAborted, isConflict, isNotFound } from '../../protocols/kubernetes/errors.js';
import { referenceTo } from '../../protocols/kubernetes/object.js';
import { messageOf } from '../../protocols/runtime/log.js';
import { parseDuration } from '../../protocols/templates/durations.js';
import type { Session } from './session.js';

/** So that two renewals in a row may be lost. */
const RENEWALS_PER_LEASE = 4;
const LONGEST_INTERVAL_MS = 3_600_000;

/**
 * Renews until the function that it returns is called, the client is closed or the claim has gone. Its timer does not
 * keep the process alive: a program that ends without releasing is what the lease is for.
 */
export function renewLease(session: Session, claim: Claim, isDue: boolean): () => void {
  const { api, names, runtime, closed } = session;
  const leaseMs = parseDuration(claim.spec.lease?.duration ?? '');
  if (!leaseMs) return () => undefined;
  const { name, uid } = claim.metadata;
  let isFailing = false;

  async function renew(): Promise<void> {
    const annotations = { [names.keys.leaseRenewed]: new Date(runtime.clock.now()).toISOString() };
    try {
      await api.patch(referenceTo(claim), { metadata: { uid, annotations } });
      isFailing = false;
    } catch (error) {
      const isNamesake = isConflict(error) || (error instanceof ApiError && /metadata\.uid/.test(error.message));
      if (isNotFound(error) || isNamesake || isAborted(error)) return stop();
      if (!isFailing) session.warn(`The lease of claim ${name} could not be renewed: ${messageOf(error)}`);
      isFailing = true;
    }
  }
  function stop(): void {
    clearInterval(timer);
    closed.removeEventListener('abort', stop);
  }

  const timer = setInterval(() => void renew(), Math.min(leaseMs / RENEWALS_PER_LEASE, LONGEST_INTERVAL_MS)).unref();
  closed.addEventListener('abort', stop);
  if (isDue) void renew();
  return stop;
}
