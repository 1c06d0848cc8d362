import type { Claim } from '../../../protocols/api/resources.js';
import { escapeSegment } from '../../../protocols/json/pointer.js';
import { own } from '../../../protocols/json/value.js';
import { error, warning, type Environment, type Finding } from './finding.js';
import { checkExists } from './links.js';
import { objectionTo } from './schemas.js';
import { conditionAt, examine, movesOf } from './sources.js';

/** What can be told of a claim without rendering anything for it. */
export function lintClaim(claim: Claim, environment: Environment): Finding[] {
  return [
    ...checkMode(claim, environment),
    ...checkParameterValues(claim, environment),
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
    const { requireParameters, approval } = environment.provider(name)?.spec ?? {};
    if (requireParameters) yield error('ParametersRequired', field, `${name} has requireParameters; use spec.provider`);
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
  if (!provider || status?.provider?.parameterValues) return;
  for (const { name = '', validation } of provider.spec.parameters ?? []) {
    const objection = objectionTo(own(spec.provider?.parameterValues, name), validation?.openAPIV3Schema);
    if (objection) yield error('InvalidParameter', `/spec/provider/parameterValues/${escapeSegment(name)}`, objection);
  }
}

function* checkConditions({ spec }: Claim, environment: Environment): Iterable<Finding> {
  for (const key of ['autoDelete', 'autoDetach'] as const) {
    for (const source of conditionAt(spec[key]?.when, `/spec/${key}/when`)) {
      yield* examine(source, false).findings;
      yield* movesOf(source, environment);
    }
  }
}
