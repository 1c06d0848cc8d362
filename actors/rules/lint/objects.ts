// Mistakes in `spec.objects`, and in what refers to them.
import type { Provider } from '../../../protocols/api/resources.js';
import { MAP_METHODS } from '../../../protocols/templates/builtins/collections.js';
import { entryNameOf } from '../provider/entries.js';
import { creationOrder, pathsRead, type Path } from '../provider/object-uses.js';
import { usesEta } from '../provider/scope.js';
import { didYouMean, error, warning, type Finding } from './finding.js';
import { checkObjectTraps } from './object-traps.js';
import { conditionAt, sourcesIn, type Source } from './sources.js';

/** The fields of a provider of one object, with what takes their place. */
const REPLACED = {
  default: 'use parameters',
  healthCheck: 'give an object a failedWhen',
  match: 'a claim names the provider',
  matchIgnore: 'give a parameter allowUpdate',
  override: "put it in an object's manifest",
  readinessCheck: 'give an object a readyWhen',
  updateFilters: 'objects are updated by server-side apply',
  validation: 'give each parameter its validation',
} as const;

export function* checkObjects(provider: Provider): Iterable<Finding> {
  if (!provider.spec.objects) return;
  yield* checkOtherFields(provider);
  yield* checkManifests(provider);
  yield* checkReferences(provider);
  yield* checkObjectTraps(provider);
  const sorted = creationOrder(provider);
  if ('circle' in sorted) {
    const index = provider.spec.objects.findIndex(({ name }) => name === sorted.circle[0]);
    const message = `objects refer to each other in a circle: ${sorted.circle.join(' -> ')}`;
    yield error('LinkCycle', `/spec/objects/${index}/manifest`, message);
  }
}

function* checkOtherFields(provider: Provider): Iterable<Finding> {
  const { spec } = provider;
  const refuse = (field: string, cure: string): Finding =>
    error('InvalidProvider', `/spec/${field}`, `does not go with spec.objects; ${cure}`);
  for (const [field, cure] of Object.entries(REPLACED)) if (field in spec) yield refuse(field, cure);
  if (spec.template?.definition) yield refuse('template/definition', REPLACED.override);
  if (usesEta(provider)) yield refuse('template/style', 'manifests are Jinja templates');
  if (spec.updatePolicy === 'Filters') yield refuse('updatePolicy', REPLACED.updateFilters);
  for (const [index, { name }] of (spec.parameters ?? []).entries()) {
    if (name === 'objects' || name === 'guid')
      yield warning(
        'HiddenName',
        `/spec/parameters/${index}/name`,
        `manifests see the built-in ${name} instead of this`,
      );
  }
  if (spec.vars?.objects !== undefined) yield refuse('vars/objects', 'it would hide them');
}

function* checkManifests({ spec: { objects = [] } }: Provider): Iterable<Finding> {
  for (const [index, { name, manifest }] of objects.entries()) {
    const field = `/spec/objects/${index}`;
    if (objects.findIndex((other) => other.name === name) < index)
      yield error('InvalidProvider', `${field}/name`, `${name} is declared twice`);
    for (const key of ['apiVersion', 'kind'])
      if (!manifest[key]) yield error('InvalidDefinition', `${field}/manifest`, `has no ${key}`);
  }
}

function* checkReferences(provider: Provider): Iterable<Finding> {
  const {
    objects = [],
    outputs,
    secretOutputs,
    statusSummaryTemplate,
    linkedResourceProviders: links = [],
  } = provider.spec;
  const own = objects.map(({ name }) => name);
  // What is rendered for the claim sees the object of a link too, and those of a linked provider as `LINK.OBJECT`.
  const all = [...own, ...links.map(entryNameOf)];
  /** `objection` is asked about each reference to an object that exists. */
  function* check(sources: Source[], objection: (path: Path) => string | false, names = own): Iterable<Finding> {
    for (const { field, text, isCondition: condition } of sources) {
      for (const path of pathsRead(provider, text, { condition })) {
        const [root, name] = path;
        if (root !== 'objects') continue;
        if (name && MAP_METHODS.has(name) && names.includes(name) && text.includes(`objects.${name}`))
          yield error('UnknownVariable', field, `objects.${name} is a method of every map; write objects['${name}']`);
        const message =
          name === undefined || names.includes(name.split('.', 1)[0]!)
            ? objection(path)
            : `there is no object named ${name}${advice(name, names)}`;
        if (message) yield error('UnknownVariable', field, message);
      }
    }
  }

  for (const [index, { name, manifest, readyWhen, failedWhen }] of objects.entries()) {
    const field = `/spec/objects/${index}`;
    yield* check(
      sourcesIn(manifest, `${field}/manifest`),
      ([, other]) =>
        other === undefined && 'must name an object, as in objects.NAME, since the order follows from that',
    );
    yield* check(
      [...conditionAt(readyWhen, `${field}/readyWhen`), ...conditionAt(failedWhen, `${field}/failedWhen`)],
      ([, other = name]) => other !== name && `sees only its own object, and not objects.${other}`,
    );
  }
  yield* check(sourcesIn(secretOutputs, '/spec/secretOutputs'), () => false, all);
  yield* check(
    [...sourcesIn(outputs, '/spec/outputs'), ...sourcesIn(statusSummaryTemplate, '/spec/statusSummaryTemplate')],
    ([, name, key]) =>
      key === 'data' &&
      objects.some((object) => object.name === name && object.manifest.kind === 'Secret') &&
      "a Secret's data never goes into a claim's status; use secretOutputs",
    all,
  );
}

function advice(name: string, names: readonly string[]): string {
  const hyphenated = names.find((other) => other.startsWith(`${name}-`));
  return hyphenated ? `; write objects['${hyphenated}']` : didYouMean(name, names);
}
