// Ways in which a tenant can get more than a provider's author meant to offer. Each message gives the cure.
import type { Pool, Provider } from '../../../protocols/api/resources.js';
import { escapeSegment, valueAt } from '../../../protocols/json/pointer.js';
import { isObject, own, type Json } from '../../../protocols/json/value.js';
import { faultsOf } from '../access/terms.js';
import { hasOwnEntry } from '../provider/entries.js';
import { isGuarded } from '../provider/guards.js';
import { hasValidation } from '../provider/unoffered.js';
import { error, warning, type Environment, type Finding } from './finding.js';

/** The code is in the text, since these are the findings that a catalogue's owner most often decides to live with. */
const withCode = (finding: Finding): Finding => ({ ...finding, message: `${finding.message} [${finding.reason}]` });

export const opening = (reason: string, field: string, message: string): Finding =>
  withCode(warning(reason, field, message));

const takesTemplates = ({ spec }: Provider): boolean => !spec.requireParameters && !spec.linkOnly && !spec.objects;

export function* checkOpenings(provider: Provider, environment: Environment): Iterable<Finding> {
  yield* checkFields(provider, environment);
  yield* checkPart(provider, environment);
  yield* checkAdoption(provider, environment);
}

function* checkFields(provider: Provider, { strictTenancy }: Environment): Iterable<Finding> {
  if (!takesTemplates(provider)) return;
  const { validation, parameters = [] } = provider.spec;
  if (!hasValidation(provider)) {
    const isReportedAsBypass = hasOwnEntry(provider) && parameters.some((parameter) => parameter.validation);
    if (strictTenancy || isReportedAsBypass) return;
    const what = provider.spec.override?.kind ? 'add any field to its object' : 'have it build an object of any kind';
    const message = `a claim that lists spec.resources can ${what}; set requireParameters or linkOnly, or add spec.validation`;
    return yield opening('OpenTemplate', '/spec', message);
  }
  const schema = validation?.openAPIV3Schema;
  const open = schema ? firstOpenObject(schema, '/spec/validation/openAPIV3Schema', strictTenancy) : '/spec/validation';
  if (!open) return;
  const cure = schema ? 'list its properties and set' : 'add an openAPIV3Schema with';
  yield opening('OpenSchema', open, `lets through fields that it does not name; ${cure} additionalProperties: false`);
}

/** An author who wrote `additionalProperties` has decided, whatever it says. */
function firstOpenObject(schema: Json | undefined, field: string, isStrict?: boolean): string | undefined {
  if (!isObject(schema)) return undefined;
  const { type, properties, additionalProperties, items } = schema;
  const isMap = type === 'object' || isObject(properties);
  if (isMap && additionalProperties === undefined && !(isStrict && isObject(properties))) return field;
  return [
    ...Object.entries(isObject(properties) ? properties : {}).map(([key, inner]) =>
      firstOpenObject(inner, `${field}/properties/${escapeSegment(key)}`, isStrict),
    ),
    firstOpenObject(items, `${field}/items`, isStrict),
  ].find(Boolean);
}

function* checkPart(part: Provider, { linkersOf }: Environment): Iterable<Finding> {
  if (part.spec.linkOnly !== undefined || isGuarded(part)) return;
  const lacks = ({ spec }: Provider): string | false | undefined =>
    (spec.approval?.required && 'approval') ||
    (spec.access && 'access rules') ||
    (spec.lifespan && !part.spec.lifespan && 'lifespan') ||
    (spec.requireParameters && !part.spec.requireParameters && !part.spec.objects && 'checks on parameters');
  // A set's loop also visits what is added to it meanwhile.
  const above = new Set(linkersOf?.(part.metadata.name));
  for (const whole of above) {
    if (lacks(whole)) {
      const message = `is a part of ${whole.metadata.name}, and can be claimed directly, without its ${lacks(whole)}; set linkOnly: true`;
      return yield opening('ClaimablePart', '/spec', message);
    }
    for (const next of linkersOf!(whole.metadata.name)) above.add(next);
  }
}

function* checkAdoption(provider: Provider, { strictTenancy }: Environment): Iterable<Finding> {
  const { adoption, override, template, validation } = provider.spec;
  if (adoption || strictTenancy) return;
  const cure = 'so it can take over, read and delete an object that exists; set adoption: Never';
  const nameIn = (body: Json | undefined): Json | undefined => valueAt(body ?? {}, '/metadata/name');
  const fixed = nameIn(override);
  const schema = validation?.openAPIV3Schema;
  if (!fixed && takesTemplates(provider) && valueAt(schema ?? {}, '/properties/metadata/properties/name'))
    return yield opening('OpenAdoption', '/spec/validation', `a claim chooses the name of the object, ${cure}`);

  const words = (key: string): Set<string> => {
    const source = (body: Json | undefined) => valueAt(body ?? {}, `/metadata/${key}`);
    const rendered =
      source(override) === undefined ? source(template?.definition) : template?.enable && source(override);
    return wordsOf(provider, rendered);
  };
  const used = new Set([...words('name'), ...((fixed ?? nameIn(template?.definition)) ? words('namespace') : [])]);
  if (['guid', 'resource_handle', 'strgen', 'uid'].some((word) => used.has(word))) return;
  const chosen = [...(provider.spec.parameters ?? []).map(({ name }) => name), 'resource_claim', 'resource_template'];
  const culprit = chosen.find((name) => name && used.has(name));
  const field = fixed ? '/spec/override/metadata/name' : '/spec/template/definition/metadata/name';
  if (culprit) yield opening('OpenAdoption', field, `a claim chooses the object through ${culprit}, ${cure}`);
}

/** The words within a template's tags, and within those of the vars that they name. */
function wordsOf({ spec }: Provider, source: Json | undefined): Set<string> {
  const inTags = (text: Json | undefined): string[] =>
    typeof text !== 'string'
      ? []
      : text
          .split(/\{[{%]|<%/)
          .slice(1)
          .flatMap((rest) => rest.split(/[}%]\}|%>/, 1)[0]!.match(/\w+/g) ?? []);
  const words = new Set(inTags(source));
  for (const word of words) for (const inner of inTags(own(spec.vars, word))) words.add(inner);
  return words;
}

export function* checkAccess({ spec }: Provider | Pool): Iterable<Finding> {
  const rules = spec.access ?? [];
  if (spec.access && 'linkOnly' in spec && spec.linkOnly)
    yield withCode(
      warning('Unused', '/spec/access', 'has no effect with linkOnly: the providers that link to this one decide'),
    );
  const catchAll = rules.findIndex(
    ({ namespaceSelector: { matchLabels = {}, matchExpressions = [] } }) =>
      Object.keys(matchLabels).length + matchExpressions.length === 0,
  );
  for (const [index, rule] of rules.entries()) {
    for (const [field, message] of faultsOf(rule))
      yield withCode(error('InvalidAccess', `/spec/access/${index}/${field}`, message));
    if (catchAll >= 0 && index > catchAll)
      yield withCode(
        warning('Unused', `/spec/access/${index}`, `never applies, since rule ${catchAll} selects every namespace`),
      );
  }
}

/** For an object as it is written: once it is stored, nothing shows that these fields were there. */
export function checkBlankAccess(written: Json): Finding[] {
  const blanksIn = (value: Json | undefined, field: string): string[] => {
    if (value === null) return [field];
    // A label without a value is kept, and `checkAccess` reports it.
    if (typeof value !== 'object' || field.endsWith('/matchLabels')) return [];
    return Object.entries(value).flatMap(([key, inner]) => blanksIn(inner, `${field}/${escapeSegment(key)}`));
  };
  const message = 'has no value, so it is dropped and restricts nobody; give it a value or remove it';
  return blanksIn(valueAt(written, '/spec/access'), '/spec/access').map((field) =>
    withCode(error('InvalidAccess', field, message)),
  );
}
