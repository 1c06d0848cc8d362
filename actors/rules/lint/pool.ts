import { Names } from '../../../protocols/api/names.js';
import type { Pool } from '../../../protocols/api/resources.js';
import { escapeSegment } from '../../../protocols/json/pointer.js';
import { own } from '../../../protocols/json/value.js';
import { MIN_REMAINING_MS } from '../matching/ranking.js';
import { whyNeverBuilds } from '../pool/buildable.js';
import { contradictionsOf, isRolling } from '../pool/limits.js';
import { windowOf } from '../pool/schedules.js';
import { readinessTimeoutMs } from '../pool/timeouts.js';
import { attempt, type Problem } from '../problems.js';
import { lifespanMs } from '../provider/lifespan.js';
import { isObjectProvider } from '../provider/objects.js';
import { error, warning, type Environment, type Finding } from './finding.js';
import { checkValues } from './links.js';
import { checkAccess } from './openings.js';
import { objectionTo } from './schemas.js';
import { checkLifespanAndVars, checkPaused, checkProviders, entryProviders } from './shared.js';

/** As in the CRD. */
const MAX_SCHEDULES = 50;
const ANY_MOMENT = Date.UTC(2030, 0);

/** A new pool field gets its check here. Types and ranges are the CRD's job, and are checked before these run. */
const CHECKS: ((pool: Pool, environment: Environment) => Iterable<Finding>)[] = [
  checkSource,
  checkProviders,
  checkParameterValues,
  checkBuilds,
  checkLifespanAndVars,
  checkMaxUnready,
  checkDeleteUnhealthy,
  checkContradictions,
  checkIdleLimits,
  checkSchedules,
  checkReadinessTimeout,
  checkUnclaimed,
  checkAccess,
  checkPaused,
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

/** Other checks report the other faults. eta templates are JavaScript, which lint never runs. */
function* checkBuilds(pool: Pool, { provider }: Environment): Iterable<Finding> {
  const [domain, version] = pool.apiVersion.split('/');
  const names = new Names(pool.metadata.namespace || 'poolboy', domain, version);
  const fault = whyNeverBuilds({ names, provider, now: ANY_MOMENT, etaEnabled: false }, pool);
  if (!fault || ['ProviderNotFound', 'EtaDisabled', 'InvalidSpec', 'InvalidDuration'].includes(fault.reason)) return;
  const field = pool.spec.provider ? '/spec/provider' : '/spec/resources';
  yield error('NeverBuilds', field, `the pool can never build: ${fault.message}`);
}

function* checkMaxUnready({ spec }: Pool): Iterable<Finding> {
  if (spec.maxUnready === 0)
    yield warning('NeverReady', '/spec/maxUnready', '0 stops the pool from creating any handle');
}

function* checkDeleteUnhealthy(pool: Pool, environment: Environment): Iterable<Finding> {
  const providers = entryProviders(pool, environment);
  if (!pool.spec.deleteUnhealthyResourceHandles || providers.length === 0) return;
  if (providers.some((provider) => provider.spec.healthCheck || isObjectProvider(provider))) return;
  yield warning('Unused', '/spec/deleteUnhealthyResourceHandles', 'has no effect, since no provider has a healthCheck');
}

function checkContradictions({ spec }: Pool): Finding[] {
  return contradictionsOf(spec).map(({ field, message }) => error('InvalidSpec', field, message));
}

function* checkIdleLimits({ spec }: Pool): Iterable<Finding> {
  const { maxAvailable = 0, maxTotal = Infinity, minAvailable = 0, autoscale, updateStrategy, schedules = [] } = spec;
  const beyondCap = `is never reached, since maxTotal is ${maxTotal}`;
  if (maxAvailable > maxTotal) yield warning('Unused', '/spec/maxAvailable', beyondCap);
  if (autoscale && autoscale.maxAvailable > maxTotal)
    yield warning('Unused', '/spec/autoscale/maxAvailable', beyondCap);
  if (updateStrategy?.maxUnavailable !== undefined && !isRolling(spec))
    yield warning('Unused', '/spec/updateStrategy/maxUnavailable', 'has no effect without type RollingReplace');
  for (const [index, schedule] of schedules.entries()) {
    if (schedule.minAvailable >= minAvailable) continue;
    const message = `has no effect: a window only raises the minimum, and spec.minAvailable is ${minAvailable}`;
    yield warning('Unused', `/spec/schedules/${index}/minAvailable`, message);
  }
}

function* checkSchedules({ spec: { schedules = [] } }: Pool): Iterable<Finding> {
  if (schedules.length > MAX_SCHEDULES)
    return yield error('InvalidSchedule', '/spec/schedules', `may have at most ${MAX_SCHEDULES} items`);
  for (const [index, schedule] of schedules.entries()) {
    const problems: Problem[] = [];
    attempt(problems, () => windowOf(schedule, ANY_MOMENT));
    yield* problems.map(({ reason, message }) => error(reason, `/spec/schedules/${index}`, message));
  }
}

function* checkReadinessTimeout(pool: Pool, environment: Environment): Iterable<Finding> {
  const field = '/spec/readinessTimeout';
  const problems: Problem[] = [];
  const timeoutMs = attempt(problems, () => readinessTimeoutMs(pool.spec));
  yield* problems.map(({ reason, message }) => error(reason, field, message));
  if (timeoutMs === undefined) return;
  const unclaimed = unclaimedOf(pool, environment);
  if (timeoutMs >= (lifespanMs(unclaimed) || Infinity))
    yield warning('Unused', field, `has no effect, since unclaimed handles end after ${unclaimed}`);
}

function* checkUnclaimed(pool: Pool, environment: Environment): Iterable<Finding> {
  const unclaimed = unclaimedOf(pool, environment);
  if ((lifespanMs(unclaimed) || Infinity) > MIN_REMAINING_MS) return;
  const field = pool.spec.lifespan ? '/spec/lifespan/unclaimed' : '/spec/provider';
  const message = `unclaimed handles end after ${unclaimed}, and no claim is given one that ends within two minutes`;
  yield warning('NeverReady', field, message);
}

function unclaimedOf({ spec: { lifespan, provider } }: Pool, environment: Environment): string {
  return (lifespan ?? (provider && environment.provider(provider.name))?.spec.lifespan)?.unclaimed ?? '';
}
