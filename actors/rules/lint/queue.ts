// What a claim says of how it waits: its pools, and its timeout.
import { Names } from '../../../protocols/api/names.js';
import type { Claim, Pool } from '../../../protocols/api/resources.js';
import { apiGroupOf } from '../../../protocols/kubernetes/object.js';
import { waitTimeoutProblem } from '../queue/timeout.js';
import { didYouMean, error, warning, type Environment, type Finding } from './finding.js';

export function* checkWaiting(claim: Claim, { pools: known = [], isPartial }: Environment): Iterable<Finding> {
  const timeout = waitTimeoutProblem(claim);
  if (timeout) yield error('InvalidClaim', '/spec/waitTimeout', timeout.message.replace(/^\S+ /, ''));
  const { pools = [], provider } = claim.spec;
  const { poolName } = new Names('', apiGroupOf(claim.apiVersion)).keys;
  if (pools.length > 0 && claim.metadata.annotations?.[poolName])
    yield warning('Unused', '/spec/pools', `takes the place of the annotation ${poolName}, which has no effect`);

  const find = (name: string): Pool | undefined => known.find(({ metadata }) => metadata.name === name);
  for (const [index, name] of pools.entries()) {
    const [field, pool] = [`/spec/pools/${index}`, find(name)];
    const built = pool?.spec.provider?.name;
    if (pools.indexOf(name) < index) yield warning('Unused', field, `lists ${name} a second time`);
    else if (!pool && !isPartial && known.length > 0) {
      const guess = didYouMean(
        name,
        known.map(({ metadata }) => metadata.name),
      );
      yield warning('PoolNotFound', field, `there is no ResourcePool ${name}${guess}`);
    } else if (built && provider && built !== provider.name)
      yield warning(
        'PoolMismatch',
        field,
        `${name} builds for ResourceProvider ${built}, and not for ${provider.name}`,
      );
  }
}
