// A claim's spec holds an instant, but a caller who asks for two hours means two hours of use. So the end is moved on
// while the claim waits, and once more when it is ready.
import { instantOf } from '../../protocols/api/time.js';
import { sleep } from '../../protocols/runtime/clock.js';
import { toTimestamp } from '../../protocols/kubernetes/object.js';
import type { Claim } from '../../protocols/api/resources.js';
import type { Environment } from './environment.js';
import type { Duration } from './options.js';
import type { Session } from './session.js';
import { millisecondsOf } from './times.js';
import { editSpec } from './writes.js';

/** A shorter wait is not worth a write. */
const NEGLIGIBLE_MS = 5000;

/** Whether it has been granted that much from now. A bound claim without an end lasts until it is released. */
export function lastsFor({ runtime }: Session, { status }: Claim, lifespan: Duration): boolean {
  const wanted = runtime.clock.now() + millisecondsOf('The lifespan', lifespan);
  return status?.resourceHandle !== undefined && (instantOf(status.lifespan?.end) ?? Infinity) >= wanted;
}

export async function withLifespanFromReady(
  session: Session,
  environment: Environment,
  lifespan: Duration,
  ready: () => Promise<unknown>,
): Promise<Environment> {
  const { clock } = session.runtime;
  const ms = millisecondsOf('The lifespan', lifespan);
  const isShort = ({ lifespan }: Claim['spec']): boolean =>
    (instantOf(lifespan?.end) ?? Infinity) < clock.now() + ms - Math.min(NEGLIGIBLE_MS, ms / 4 + 1000);
  const putOff = (spec: Claim['spec']): void => {
    if (isShort(spec)) spec.lifespan = { ...spec.lifespan, end: toTimestamp(clock.now() + ms) };
  };

  const waited = new AbortController();
  const { signal } = waited;
  void (async () => {
    while (!signal.aborted) {
      await sleep(clock, ms / 2, signal);
      // The wait itself reports a claim that has gone, or a server that cannot be reached.
      if (!signal.aborted) await editSpec(session, environment.claim, putOff, signal).catch(() => undefined);
    }
  })();
  await ready().finally(() => waited.abort());
  if (isShort(environment.claim.spec)) await environment.keepFor(lifespan);
  return environment;
}
