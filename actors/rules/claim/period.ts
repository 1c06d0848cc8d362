import type { Claim } from '../../../protocols/api/resources.js';
import { instantOf, wholeSeconds } from '../../../protocols/api/time.js';
import { Problem } from '../problems.js';

/** A claim that ends no later than it starts can never be bound (C2). Once it is bound, its start has no effect. */
export function periodProblem({ spec: { lifespan }, status }: Claim): Problem | undefined {
  const [start, end] = [instantOf(lifespan?.start), instantOf(lifespan?.end)];
  if (status?.resourceHandle || start === undefined || end === undefined || wholeSeconds(end) > start) return undefined;
  return new Problem(
    'InvalidSpec',
    `spec.lifespan.end (${lifespan?.end}) is not after spec.lifespan.start (${lifespan?.start}), so the claim would be deleted before it is bound`,
  );
}
