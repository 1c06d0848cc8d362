// What each of a provider's `spec.objects` reads, as far as its templates show without being run (P63, P64).
import type { DeclaredObject, Provider } from '../../../protocols/api/resources.js';
import { isObject, own, type Json } from '../../../protocols/json/value.js';
import { TemplateError } from '../../../protocols/templates/index.js';
import { pathsIn } from '../../../protocols/templates/inspect.js';
import { cached } from './context.js';

/** A variable, and the keys that follow it: `objects.login.data` is three. */
export type Path = readonly string[];

export interface Uses {
  /** The other objects that its manifest names. */
  readonly needs: readonly string[];
  /** Those that decide whether it is wanted. */
  readonly whenParameters: readonly string[];
  /** All that reach it, through other objects too. */
  readonly parameters: readonly string[];
  /** It mentions the claim, or needs an object that does. */
  readonly needsClaim: boolean;
  readonly whenNeedsClaim: boolean;
  /** It may hold a copy of what a Secret holds. */
  readonly isSensitive: boolean;
}

const CLAIM_NAMES = /^(resource_claim|requester_)/;

const stringsIn = (value: Json | undefined): string[] =>
  typeof value === 'string'
    ? [value]
    : value && typeof value === 'object'
      ? Object.values(value).flatMap(stringsIn)
      : [];

/** A template that cannot be parsed reads nothing. Rendering it says what is wrong. */
function parsed(source: string, condition: boolean): Path[] {
  try {
    return pathsIn(source, { condition });
  } catch (error) {
    if (error instanceof TemplateError) return [];
    throw error;
  }
}

/** What a template reads, along with what the provider's vars that it uses read in turn. */
export function pathsRead({ spec }: Provider, template: Json | undefined, { condition = false } = {}): Path[] {
  const paths = stringsIn(template).flatMap((source) => parsed(source, condition));
  const followed = new Set<string>();
  for (const [name] of paths) {
    const source = own(spec.vars, name!);
    if (typeof source !== 'string' || followed.has(name!)) continue;
    followed.add(name!);
    paths.push(...parsed(source, false));
  }
  return paths;
}

/** A kind that is a template may turn out to be Secret. */
export function mayBeSecret({ manifest: { kind } }: DeclaredObject): boolean {
  return typeof kind !== 'string' || kind === 'Secret' || kind.includes('{');
}

function mentionsClaim(provider: Provider, paths: readonly Path[]): boolean {
  const isOfClaim = ([name = '', key = '']: Path): boolean => CLAIM_NAMES.test(name === 'resource_handle' ? key : name);
  const defaults = (provider.spec.parameters ?? [])
    .filter(({ name }) => paths.some(([read]) => read === name))
    .flatMap((parameter) => pathsRead(provider, parameter.default?.template));
  return [...paths, ...defaults].some(isOfClaim);
}

/** The names that stand for a Secret's data: the vars that go into one, and what links take from another's data. */
function secretNames(provider: Provider): Set<string> {
  const { objects = [], vars = {}, linkedResourceProviders: links = [] } = provider.spec;
  const stored = objects
    .filter(mayBeSecret)
    .flatMap(({ manifest }) => pathsRead(provider, [manifest.data ?? null, manifest.stringData ?? null]))
    .flatMap(([name]) => (typeof own(vars, name!) === 'string' || isObject(own(vars, name!)) ? name! : []));
  const taken = links.flatMap(({ templateVars = [] }) =>
    templateVars.flatMap(({ name, from }) => (/\/(metadata|spec|status)(\/|$)/.test(from) ? [] : name)),
  );
  return new Set([...stored, ...taken]);
}

/** By the object's name. */
export const usesOf = cached((provider: Provider): ReadonlyMap<string, Uses> => {
  const objects = new Map(provider.spec.objects?.map((object) => [object.name, object]));
  const secrets = secretNames(provider);
  const direct = new Map(
    [...objects].map(([name, object]) => {
      const made = pathsRead(provider, object.manifest);
      const when = pathsRead(provider, object.when, { condition: true });
      const checks = pathsRead(provider, [object.readyWhen ?? null, object.failedWhen ?? null], { condition: true });
      const named = made.filter(([root, other = '']) => root === 'objects' && objects.has(other));
      return [name, { made, when, named, all: [...made, ...when, ...checks] }];
    }),
  );
  /** The object, and all that it leads to by references that pass the test. */
  const reach = (start: string, follows: (path: Path) => boolean = () => true): string[] => {
    const reached = new Set([start]);
    for (const name of reached) for (const path of direct.get(name)!.named.filter(follows)) reached.add(path[1]!);
    return [...reached];
  };
  const parametersIn = (paths: readonly Path[]): string[] =>
    [...new Set(paths.map(([name]) => name!))].filter((name) => !isFixedName(name) && !own(provider.spec.vars, name));
  const isBeyondName = ([, , part, key = '']: Path): boolean =>
    part !== 'metadata' || !['name', 'namespace', 'uid'].includes(key);

  return new Map(
    [...direct].map(([name, { when, named }]): [string, Uses] => {
      const all = reach(name).flatMap((one) => direct.get(one)!.all);
      const sources = reach(name, isBeyondName);
      const copiesSecret = sources.slice(1).some((one) => mayBeSecret(objects.get(one)!));
      const sharesSecret = sources.some(
        (one) => objects.get(one)!.manifest.kind !== 'Secret' && direct.get(one)!.made.some(([n]) => secrets.has(n!)),
      );
      return [
        name,
        {
          needs: [...new Set(named.map(([, other]) => other!))],
          whenParameters: parametersIn(when),
          parameters: parametersIn(all),
          needsClaim: mentionsClaim(provider, all),
          whenNeedsClaim: mentionsClaim(provider, when),
          isSensitive: copiesSecret || sharesSecret,
        },
      ];
    }),
  );
});

const isFixedName = (name: string): boolean =>
  ['objects', 'guid', 'resource_handle', 'resource_provider'].includes(name) || CLAIM_NAMES.test(name);

/** The objects, each after those that it needs and otherwise as they are listed; or the first circle among them. */
export const creationOrder = cached((provider: Provider): { order: string[] } | { circle: string[] } => {
  const uses = usesOf(provider);
  const order = new Set<string>();
  const visit = (name: string, above: readonly string[]): string[] | undefined => {
    if (above.includes(name)) return [...above.slice(above.indexOf(name)), name];
    if (order.has(name)) return undefined;
    for (const need of uses.get(name)!.needs) {
      const circle = visit(need, [...above, name]);
      if (circle) return circle;
    }
    order.add(name);
    return undefined;
  };
  for (const name of uses.keys()) {
    const circle = visit(name, []);
    if (circle) return { circle };
  }
  return { order: [...order] };
});
