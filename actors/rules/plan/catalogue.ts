// An installation's providers, pools and claims, as they are and as some files would leave them.
import type { Claim, Handle, Pool, Provider } from '../../../protocols/api/resources.js';
import { diff } from '../../../protocols/json/diff.js';
import { isObject, own, type Json, type JsonObject } from '../../../protocols/json/value.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { listIn } from '../handle/references.js';
import { groupBy } from './grouping.js';

export interface Catalogue {
  /** By name. */
  readonly providers: ReadonlyMap<string, Provider>;
  readonly pools: ReadonlyMap<string, Pool>;
  /** By namespace and name. */
  readonly claims: ReadonlyMap<string, Claim>;
}

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/**
 * The part of an object that its author writes, once the file is applied. After `kubectl apply`, what the last manifest
 * never had stays. Without that record the file's spec is taken whole, except that a pause is not lifted unasked.
 */
export function afterApplying(live: KubernetesObject | undefined, file: JsonObject): JsonObject {
  if (!live) return authored(file);
  const [record] = listIn(live.metadata.annotations?.[LAST_APPLIED]);
  const { paused, ...spec } = authored(live).spec as JsonObject;
  return threeWay(authored(live), isObject(record) ? authored(record) : { spec }, authored(file));
}

/** The paths at which the author's part of the two differs. */
export function editedFields(live: KubernetesObject, next: KubernetesObject): string[] {
  return diff(authored(live), authored(next)).map(({ path }) => path);
}

function authored(object: JsonObject | KubernetesObject): JsonObject {
  const { metadata, spec } = object as JsonObject;
  const { labels, annotations } = metadata as JsonObject;
  const { [LAST_APPLIED]: record, ...others } = isObject(annotations) ? annotations : {};
  return { metadata: { labels: labels ?? {}, annotations: others }, spec: spec ?? {} };
}

function threeWay(live: JsonObject, last: JsonObject, file: JsonObject): JsonObject {
  const mapOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
  const kept = Object.entries(live).filter(([key]) => !Object.hasOwn(last, key) && !Object.hasOwn(file, key));
  const given = Object.entries(file).map(([key, value]): [string, Json] => [
    key,
    isObject(value) ? threeWay(mapOf(own(live, key)), mapOf(own(last, key)), value) : value,
  ]);
  return Object.fromEntries([...kept, ...given]);
}

/** What an edit can bear on. Nothing else has to be rendered or read. */
export class Reach {
  /** Those that are edited, and those that link to one of them, however indirectly. */
  readonly #providers: Set<string>;

  constructor(
    private readonly before: Catalogue,
    private readonly after: Catalogue,
  ) {
    const links = [...before.providers, ...after.providers].flatMap(([from, { spec }]) =>
      (spec.linkedResourceProviders ?? []).map(({ name }) => ({ from, to: name })),
    );
    const linksTo = groupBy(links, ({ to }) => to);
    this.#providers = new Set(
      [...after.providers].flatMap(([name, provider]) => (provider === before.providers.get(name) ? [] : name)),
    );
    for (const name of this.#providers) for (const { from } of linksTo.get(name) ?? []) this.#providers.add(from);
  }

  hasHandle({ spec }: Handle | Pool): boolean {
    return [spec, ...(spec.resources ?? [])].some(({ provider }) => provider && this.#providers.has(provider.name));
  }

  hasPool(name: string): boolean {
    const pool = this.after.pools.get(name)!;
    return pool !== this.before.pools.get(name) || this.hasHandle(pool);
  }

  hasClaim(key: string): boolean {
    const claim = this.after.claims.get(key)!;
    if (claim !== this.before.claims.get(key)) return true;
    const { spec, status } = claim;
    const chosen = spec.provider ? [spec.provider] : spec.resources?.map((_, i) => status?.resources?.[i]?.provider);
    // An entry that has no provider yet may match any.
    return chosen?.some((one) => (one ? this.#providers.has(one.name) : this.#providers.size > 0)) ?? false;
  }
}
