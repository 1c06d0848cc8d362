import type { Provider } from '../../../protocols/api/resources.js';
import { segmentsOf } from '../../../protocols/json/pointer.js';
import { hasOwnEntry } from '../provider/entries.js';
import { lifespanMs } from '../provider/lifespan.js';
import { pathPattern } from '../provider/patterns.js';
import { usesEta } from '../provider/scope.js';
import { hasValidation } from '../provider/unoffered.js';
import { ALL_OPERATIONS } from '../update/permissions.js';
import { staticDefaultOf } from '../provider/views.js';
import { error, warning, type Environment, type Finding } from './finding.js';
import { checkLinks } from './links.js';
import { checkObjects } from './objects.js';
import { checkAccess, opening } from './openings.js';
import { checkOutputs } from './outputs.js';
import { checkPattern, checkSchema, objectionTo } from './schemas.js';
import { checkPaused } from './shared.js';
import { checkDurations } from './sources.js';
import { checkHiddenNames, checkTemplates, checkUnrendered } from './templates.js';
import { checkUpdates } from './updates.js';

const CHECKS: ((provider: Provider, environment: Environment) => Iterable<Finding>)[] = [
  checkStyle,
  checkTemplates,
  checkUnrendered,
  checkHiddenNames,
  checkLinks,
  checkObjects,
  checkParameters,
  checkOutputs,
  checkListMode,
  checkAccess,
  checkPaths,
  checkUpdates,
  checkDeletion,
  checkCatalogue,
  checkPaused,
  ({ spec }) => checkSchema(spec.validation?.openAPIV3Schema, '/spec/validation/openAPIV3Schema'),
  ({ spec }) => checkDurations({ ...spec.lifespan }),
];

/** What is wrong with a provider, as far as can be told without a claim. No template is run. */
export function lintProvider(provider: Provider, environment: Environment): Finding[] {
  return CHECKS.flatMap((check) => [...check(provider, environment)]);
}

function* checkDeletion({
  spec: { deletion = {}, linkedResourceProviders: links, objects },
}: Provider): Iterable<Finding> {
  if (deletion.timeout !== undefined && !lifespanMs(deletion.timeout))
    yield error('InvalidDuration', '/spec/deletion/timeout', 'is not a length of time such as 45m');
  if (deletion.order === 'Reverse' && !links?.length && !objects)
    yield warning('Unused', '/spec/deletion/order', 'has no effect, since the provider has no links');
}

function* checkCatalogue({ spec }: Provider): Iterable<Finding> {
  if (spec.catalogue && spec.linkOnly)
    yield warning('Unused', '/spec/catalogue', 'is not published, since no claim can ask for a linkOnly provider');
}

function* checkStyle(provider: Provider, { etaEnabled }: Environment): Iterable<Finding> {
  if (!usesEta(provider) || etaEnabled) return;
  const report = etaEnabled === false ? error : warning;
  yield report('EtaDisabled', '/spec/template/style', 'eta templates need ETA_TEMPLATES_ENABLED=true');
}

function* checkParameters({ spec: { parameters = [] } }: Provider): Iterable<Finding> {
  for (const [index, parameter] of parameters.entries()) {
    const field = `/spec/parameters/${index}`;
    const { name, validation: { openAPIV3Schema: schema } = {} } = parameter;
    if (!name) yield error('InvalidParameter', field, 'has no name');
    else if (parameters.findIndex((other) => other.name === name) < index) {
      yield warning('InvalidParameter', `${field}/name`, `${name} is declared twice`);
    }
    yield* checkSchema(schema, `${field}/validation/openAPIV3Schema`);
    const objection = parameter.default?.template === undefined && objectionTo(staticDefaultOf(parameter), schema);
    if (objection)
      yield error('InvalidParameter', `${field}/default`, `the default fails the parameter's schema: ${objection}`);
  }
}

function* checkListMode(provider: Provider, { isMove, strictTenancy }: Environment): Iterable<Finding> {
  const { parameters = [], requireParameters, linkOnly, validation, match, approval } = provider.spec;
  if (requireParameters) {
    if (match)
      yield warning(
        'Unused',
        '/spec/match',
        'serves only claims that list spec.resources, which requireParameters refuses',
      );
    if (validation)
      yield warning(
        'Unused',
        '/spec/validation',
        'checks only claims that list spec.resources, which requireParameters refuses',
      );
    return;
  }
  if (linkOnly) return;
  const checked = parameters.findIndex((parameter) => parameter.validation !== undefined);
  if (checked >= 0 && hasOwnEntry(provider) && !hasValidation(provider) && !strictTenancy) {
    const message =
      "a claim that lists spec.resources gets round the checks on parameters; set requireParameters, or add spec.validation that repeats the parameters' limits";
    yield opening('ParameterBypass', `/spec/parameters/${checked}/validation`, message);
  }
  if (isMove && approval?.required && hasOwnEntry(provider)) {
    yield warning(
      'ChangesOnMove',
      '/spec/approval/required',
      'claims that list spec.resources will now need approval too',
    );
  }
}

function* checkPaths({ spec }: Provider): Iterable<Finding> {
  for (const [index, source] of (spec.matchIgnore ?? []).entries())
    yield* checkPath(source, `/spec/matchIgnore/${index}`);
  for (const [index, { pathMatch, allowedOps = [] }] of (spec.updateFilters ?? []).entries()) {
    yield* checkPath(pathMatch, `/spec/updateFilters/${index}/pathMatch`);
    for (const op of allowedOps.filter((name) => !ALL_OPERATIONS.includes(name))) {
      yield warning(
        'UnknownOperation',
        `/spec/updateFilters/${index}/allowedOps`,
        `${op} allows nothing; the operations are ${ALL_OPERATIONS.join(', ')}`,
      );
    }
  }
  for (const [index, pointer] of (spec.redactState ?? []).entries()) {
    const field = `/spec/redactState/${index}`;
    if (!segmentsOf(pointer)?.length) yield error('InvalidPointer', field, 'must be a JSON Pointer, such as /data');
    else if (/\*|\/$/.test(pointer)) {
      yield error(
        'InvalidPointer',
        field,
        'hides nothing: a JSON Pointer names one field, with no wildcard or final slash',
      );
    }
  }
}

function* checkPath(source: string, field: string): Iterable<Finding> {
  yield* checkPattern(() => pathPattern(source), field);
  if (/^\^?(\w|\.\w)/.test(source))
    yield warning('InvalidPattern', field, 'matches nothing: paths begin with a slash, as in /spec/size');
  let depth = 0;
  for (const [token] of source.matchAll(/\\.|\[(?:\\.|[^\]])+\]|[()|]/g)) {
    depth += token === '(' ? 1 : token === ')' ? -1 : 0;
    if (token !== '|' || depth > 0) continue;
    return yield warning(
      'LoosePattern',
      field,
      'all but the last alternative match as prefixes; put parentheses round the whole pattern',
    );
  }
}
