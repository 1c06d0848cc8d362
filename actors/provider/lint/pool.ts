import type { Pool } from '../../../protocols/api/resources.js';
import { escapeSegment } from '../../../protocols/json/pointer.js';
import { own } from '../../../protocols/json/value.js';
import { error, warning, type Environment, type Finding } from './finding.js';
import { checkValues } from './links.js';
import { objectionTo } from './schemas.js';
import { checkLifespanAndVars, checkProviders, entryProviders } from './shared.js';

/** A new pool field gets its check here. Types and ranges are the CRD's job, and are checked before these run. */
const CHECKS: ((pool: Pool, environment: Environment) => Iterable<Finding>)[] = [
  checkSource,
  checkProviders,
  checkParameterValues,
  checkLifespanAndVars,
  checkMaxUnready,
  checkDeleteUnhealthy,
];

export function lintPool(pool: Pool, environment: Environment): Finding[] {
  return CHECKS.flatMap((check) => [...check(pool, environment)]);
}

function* checkSource({ spec: { provider, resources } }: Pool): Iterable<Finding> {
  if (provider && resources) yield warning('Unused', '/spec/resources', 'is ignored, since there is a spec.provider');
  if (!provider && !resources?.length)
    yield error('InvalidPool', '/spec', 'has neither provider nor resources, so it creates nothing');
}

function* checkParameterValues({ spec }: Pool, environment: Environment): Iterable<Finding> {
  const provider = spec.provider && environment.provider(spec.provider.name);
  if (!provider) return;
  const field = '/spec/provider/parameterValues';
  yield* checkValues(provider, spec.provider?.parameterValues, field);
  for (const { name = '', validation } of provider.spec.parameters ?? []) {
    const objection = objectionTo(own(spec.provider?.parameterValues, name), validation?.openAPIV3Schema);
    if (objection)
      yield warning('InvalidParameter', `${field}/${escapeSegment(name)}`, `no claim could ask for this: ${objection}`);
  }
}

/** A handle is ready only when all its entries are (H29), and until then it counts against `maxUnready` (PL7). */
function* checkMaxUnready(pool: Pool, environment: Environment): Iterable<Finding> {
  const { maxUnready, minAvailable = 0 } = pool.spec;
  if (maxUnready === undefined) return;
  const field = '/spec/maxUnready';
  if (maxUnready === 0) return yield warning('NeverReady', field, '0 stops the pool from creating any handle');
  const report = minAvailable > maxUnready ? error : warning;
  for (const { metadata, spec } of new Set(entryProviders(pool, environment))) {
    const cause = spec.readinessCheck
      ? spec.resourceRequiresClaim && 'has resourceRequiresClaim'
      : 'has no readinessCheck';
    if (cause)
      yield report(
        'NeverReady',
        field,
        `${metadata.name} ${cause}, so unbound handles are never ready and the pool stops at ${maxUnready}`,
      );
  }
}

function* checkDeleteUnhealthy(pool: Pool, environment: Environment): Iterable<Finding> {
  const providers = entryProviders(pool, environment);
  if (!pool.spec.deleteUnhealthyResourceHandles || providers.length === 0) return;
  if (providers.some(({ spec }) => spec.healthCheck)) return;
  yield warning('Unused', '/spec/deleteUnhealthyResourceHandles', 'has no effect, since no provider has a healthCheck');
}
