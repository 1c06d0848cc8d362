import type { Claim } from '../../../protocols/api/resources.js';
import { escapeSegment } from '../../../protocols/json/pointer.js';
import { equal, own } from '../../../protocols/json/value.js';
import { periodProblem } from '../claim/period.js';
import { staticDefaultOf } from '../provider/views.js';
import { didYouMean, error, warning, type Environment, type Finding } from './finding.js';
import { checkExists } from './links.js';
import { parameterNames } from './places.js';
import { checkWaiting } from './queue.js';
import { objectionTo } from './schemas.js';
import { conditionAt, examine, movesOf } from './sources.js';

/** What can be told of a claim without rendering anything for it. */
export function lintClaim(claim: Claim, environment: Environment): Finding[] {
  return [
    ...checkMode(claim, environment),
    ...checkParameterValues(claim, environment),
    ...checkPeriod(claim),
    ...checkWaiting(claim, environment),
    ...checkConditions(claim, environment),
  ];
}

function* checkMode({ spec, status }: Claim, environment: Environment): Iterable<Finding> {
  if (spec.provider && spec.resources) yield error('InvalidClaim', '/spec', 'has both provider and resources');
  if (!spec.provider && !spec.resources) yield error('InvalidClaim', '/spec', 'has neither provider nor resources');
  if (spec.provider) yield* checkClaimable(spec.provider.name, '/spec/provider/name', environment);

  for (const [index, entry] of (spec.resources ?? []).entries()) {
    const field = `/spec/resources/${index}`;
    const name = (status?.resources?.[index]?.provider ?? entry.provider)?.name;
    if (name === undefined) {
      if (!entry.template) yield error('InvalidClaim', field, 'has neither provider nor template');
      continue;
    }
    yield* checkClaimable(name, `${field}/provider/name`, environment);
    const { requireParameters, objects, approval } = environment.provider(name)?.spec ?? {};
    if (requireParameters) yield error('ParametersRequired', field, `${name} has requireParameters; use spec.provider`);
    else if (objects) yield error('ParametersRequired', field, `${name} has objects; use spec.provider`);
    if (environment.isMove && approval?.required && !status?.resourceHandle && status?.approval?.state !== 'approved') {
      yield warning('ChangesOnMove', field, `${name} requires approval, which this claim will now wait for`);
    }
  }
}

function* checkClaimable(name: string, field: string, environment: Environment): Iterable<Finding> {
  yield* checkExists(name, field, environment);
  if (environment.provider(name)?.spec.linkOnly)
    yield error('InvalidClaim', field, `${name} is linkOnly; claim a provider that links to it`);
}

/** Values that have been accepted are not judged again, whatever the schema says now. */
function* checkParameterValues({ spec, status }: Claim, environment: Environment): Iterable<Finding> {
  const provider = spec.provider && environment.provider(spec.provider.name);
  if (!provider) return;
  const field = '/spec/provider/parameterValues';
  const [given, accepted] = [spec.provider?.parameterValues ?? {}, status?.provider?.parameterValues];
  const [owner, declared] = [provider.metadata.name, parameterNames(provider)];
  for (const [name, value] of Object.entries(given)) {
    if (declared.includes(name) || equal(value, own(accepted, name))) continue;
    const message = `${owner} declares no such parameter${didYouMean(name, declared)}`;
    yield error('UnknownParameter', `${field}/${escapeSegment(name)}`, message);
  }
  if (accepted) return;
  for (const parameter of provider.spec.parameters ?? []) {
    const { name, required, validation } = parameter;
    if (name === undefined) continue;
    const value = own(given, name);
    const hasDefault = parameter.default?.template !== undefined || staticDefaultOf(parameter) !== undefined;
    if (required && value === undefined && !hasDefault)
      yield error('MissingParameter', field, `${owner} requires the parameter ${name}, which gets no value here`);
    const objection = objectionTo(value, validation?.openAPIV3Schema);
    if (objection) yield error('InvalidParameter', `${field}/${escapeSegment(name)}`, objection);
  }
}

function* checkPeriod(claim: Claim): Iterable<Finding> {
  const problem = periodProblem(claim);
  if (problem) yield error('InvalidClaim', '/spec/lifespan/end', problem.message);
}

function* checkConditions({ spec }: Claim, environment: Environment): Iterable<Finding> {
  for (const key of ['autoDelete', 'autoDetach'] as const) {
    for (const source of conditionAt(spec[key]?.when, `/spec/${key}/when`)) {
      yield* examine(source, false).findings;
      yield* movesOf(source, environment);
    }
  }
}
