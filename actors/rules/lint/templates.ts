// A provider's templates: their syntax, the names they use, and tags where nothing is rendered.
import type { Provider } from '../../../protocols/api/resources.js';
import { escapeSegment } from '../../../protocols/json/pointer.js';
import type { Json } from '../../../protocols/json/value.js';
import type { VariableUse } from '../../../protocols/templates/index.js';
import { usesEta } from '../provider/scope.js';
import { closest } from '../spelling.js';
import { didYouMean, error, warning, type Environment, type Finding } from './finding.js';
import { OVERRIDE_NAMES, parameterNames, placesOf, templateVarNames, VIEWS, type Place } from './places.js';
import { examine, hasTags, lazyVars, movesOf, sourcesIn, type Source } from './sources.js';

/** These beat a variable of the same name (T5). */
const STRONG_NAMES = ['now', 'datetime', 'timedelta', 'timezone', 'timestamp', 'omit', ...VIEWS];

export function* checkTemplates(provider: Provider, environment: Environment): Iterable<Finding> {
  const eta = usesEta(provider);
  const places = placesOf(provider, environment);
  const vars = lazyVars(provider.spec.vars, eta);
  const uses = new Map<Source, VariableUse[]>();
  for (const source of [...vars.values(), ...places.flatMap(({ sources }) => sources)]) {
    const { findings, variables } = examine(source, eta);
    uses.set(source, variables);
    yield* findings;
    yield* movesOf(source, environment);
  }

  /** The source and the vars that it uses, however indirectly. */
  const reachedFrom = (source: Source): Set<Source> => {
    const reached = new Set([source]);
    for (const each of reached)
      for (const { name } of uses.get(each)!) if (vars.has(name)) reached.add(vars.get(name)!);
    return reached;
  };

  for (const [name, source] of vars) {
    if (![...reachedFrom(source)].some((each) => uses.get(each)!.some((use) => use.name === name))) continue;
    yield error('VarCycle', source.field, `the var ${name} refers back to itself`);
  }

  const reported = new Set<string>();
  for (const place of places) {
    const known = new Set([...place.names, ...Object.keys(provider.spec.vars ?? {})]);
    for (const user of place.sources) {
      // A var is evaluated in the scope of the template that uses it.
      for (const source of reachedFrom(user)) {
        for (const use of uses.get(source)!) {
          const key = `${use.name} ${source.field}`;
          if (known.has(use.name) || reported.has(key)) continue;
          const where = source === user ? 'here' : `in ${user.field}, which uses this var`;
          const finding = unknownVariable(provider, environment, place, known, use, where);
          if (!finding) continue;
          reported.add(key);
          yield { ...finding, field: source.field, lineInText: use.line };
        }
      }
    }
  }
}

function unknownVariable(
  provider: Provider,
  environment: Environment,
  place: Place,
  known: Set<string>,
  { name, guarded }: VariableUse,
  where: string,
): Finding | undefined {
  const isParameter = parameterNames(provider).includes(name);
  const isFromElsewhere =
    isParameter ||
    (name === 'objects' && provider.spec.objects !== undefined) ||
    [...OVERRIDE_NAMES, ...templateVarNames(provider)].includes(name);
  // Guarding a name is how a provider offers a var that a handle may set. Short names are too alike to judge.
  if (guarded && !isFromElsewhere && !(name.length > 5 && closest(name, known))) return undefined;

  let advice = didYouMean(name, known);
  if (name === 'objects' && place.sources[0]?.field.endsWith('/when'))
    advice = '; a when is decided before any object exists';
  else if (isParameter) advice = '; parameters reach an object through template.definition';
  else if (name === 'guid' && known.has('resource_handle')) advice = '; use resource_handle.guid';
  else if (name.startsWith('requester_') && isFromElsewhere) advice = '; only spec.override sees the requester';
  const isCertain = !guarded && environment.suppliedTo !== undefined && (!place.isOpen || isFromElsewhere);
  return (isCertain ? error : warning)('UnknownVariable', '', `${name} is not defined ${where}${advice}`);
}

export function* checkHiddenNames({ spec }: Provider): Iterable<Finding> {
  const declared = [
    ...(spec.parameters ?? []).map(({ name }, index) => ({ name, field: `/spec/parameters/${index}/name` })),
    ...(spec.linkedResourceProviders ?? []).flatMap(({ templateVars = [] }, link) =>
      templateVars.map(({ name }, index) => ({
        name,
        field: `/spec/linkedResourceProviders/${link}/templateVars/${index}/name`,
      })),
    ),
  ];
  for (const { name, field } of declared) {
    if (name === undefined) continue;
    const rival = Object.hasOwn(spec.vars ?? {}, name) ? 'the var' : STRONG_NAMES.includes(name) && 'the built-in';
    if (rival) yield warning('HiddenName', field, `templates see ${rival} ${name} instead of this`);
  }
}

export function* checkUnrendered(provider: Provider): Iterable<Finding> {
  const { spec } = provider;
  const eta = usesEta(provider);
  const tagged = (value: Json | undefined, field: string) =>
    sourcesIn(value, field).filter(({ text }) => hasTags(text, eta));
  const ours = new Set([
    ...OVERRIDE_NAMES,
    ...templateVarNames(provider),
    ...parameterNames(provider),
    ...Object.keys(spec.vars ?? {}),
    ...STRONG_NAMES,
    'strgen',
  ]);

  for (const key of ['default', 'override'] as const) {
    if (spec.template?.enable) {
      yield* taggedKeys(spec[key], `/spec/${key}`, eta);
      continue;
    }
    for (const { field, text } of tagged(spec[key], `/spec/${key}`)) {
      // The tags may be meant for whatever reads the object, such as Ansible or Helm.
      const isForUs =
        /\/(kind|apiVersion|metadata\/name(space)?)$/.test(field) ||
        text.match(/(?<![.\w])\w+/g)?.some((word) => ours.has(word));
      if (spec.template?.enable === false && !isForUs) continue;
      const report = isForUs && spec.template?.enable === undefined ? error : warning;
      yield report('NotRendered', field, 'is taken literally; set template.enable to true to render it');
    }
  }
  yield* taggedKeys(spec.template?.definition, '/spec/template/definition', eta);
  for (const [index, { manifest }] of (spec.objects ?? []).entries())
    yield* taggedKeys(manifest, `/spec/objects/${index}/manifest`, eta);

  const literal = [
    ...(['match', 'resourceClaimAnnotations', 'resourceClaimLabels'] as const).flatMap((key) =>
      tagged(spec[key], `/spec/${key}`),
    ),
    ...(spec.parameters ?? []).flatMap((parameter, index) =>
      tagged(parameter.default?.value, `/spec/parameters/${index}/default/value`),
    ),
  ];
  for (const { field } of literal) yield warning('NotRendered', field, 'is never rendered');
}

function* taggedKeys(value: Json | undefined, field: string, eta: boolean): Iterable<Finding> {
  if (typeof value !== 'object' || value === null) return;
  for (const [key, item] of Object.entries(value)) {
    const path = `${field}/${escapeSegment(key)}`;
    if (hasTags(key, eta)) yield warning('NotRendered', path, 'keys are never rendered');
    yield* taggedKeys(item, path, eta);
  }
}
