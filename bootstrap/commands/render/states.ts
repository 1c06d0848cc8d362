// What stands in for a cluster's objects when there is none.
import type { Definition } from '../../../actors/rules/provider/definition.js';
import { merge } from '../../../actors/rules/provider/merge.js';
import type { State } from '../../../protocols/api/resources.js';
import { normalise, type JsonObject } from '../../../protocols/json/value.js';
import { ApiError } from '../../../protocols/kubernetes/errors.js';
import { BUILT_INS } from '../../../protocols/testing/api/built-ins.js';
import type { Served } from '../../../protocols/testing/api/kinds.js';
import { metadataViolations, nameViolations, writableMetadata } from '../../../protocols/testing/api/metadata.js';
import { toTimestamp, type Kind, type ObjectReference } from '../../../protocols/kubernetes/object.js';
import { standInUid } from './inputs.js';

const builtIn = ({ apiVersion, kind }: Kind): Served | undefined =>
  BUILT_INS.find((served) => served.apiVersion === apiVersion && served.kind === kind);

export function findObject(objects: readonly State[], wanted: ObjectReference): State | undefined {
  return objects.find(
    ({ apiVersion, kind, metadata: { name, namespace = wanted.namespace } }) =>
      apiVersion === wanted.apiVersion &&
      kind === wanted.kind &&
      name === wanted.name &&
      namespace === wanted.namespace,
  );
}

/** A cluster-scoped object has no namespace, whatever its definition says. Only built-in kinds are known to be. */
export function inScope(definition: Definition): Definition {
  if (builtIn(definition)?.namespaced !== false) return definition;
  const { namespace, ...metadata } = definition.metadata;
  return { ...definition, metadata } as Definition;
}

/** The object just after its creation, with its namesake from the files, if there is one, merged over it. */
export function stateOf(definition: Definition, given: readonly State[], now: number): State {
  const { apiVersion, kind, metadata } = definition;
  const uid = standInUid(kind, metadata.namespace ?? '', metadata.name);
  const state = normalise(merge(definition, { metadata: { uid, creationTimestamp: toTimestamp(now) } }));
  try {
    builtIn(definition)?.prepare?.(state);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
  }
  return merge(state, findObject(given, { apiVersion, kind, ...metadata }) ?? {}) as State;
}

/** Why any API server would refuse the object, as far as that can be told without one. */
export function refusalOf(definition: Definition): string | undefined {
  const { apiVersion, kind, metadata } = definition;
  const served = builtIn(definition);
  const meant = BUILT_INS.find((one) => one.apiVersion === apiVersion && one.kind.toLowerCase() === kind.toLowerCase());
  if (!served && meant) return `there is no kind ${kind}; did you mean ${meant.kind}?`;
  if (!/^[A-Za-z][-A-Za-z0-9]*$/.test(kind)) return `${JSON.stringify(kind)} cannot be a kind`;
  if (served?.namespaced && !metadata.namespace) return `a ${kind} needs metadata.namespace`;
  try {
    const object = normalise<JsonObject>(definition);
    const [cause] = [
      ...nameViolations(metadata.name, served?.nameRule ?? 'path'),
      ...metadataViolations(writableMetadata(object.metadata as JsonObject)),
    ];
    if (cause) return `${cause.field}: ${cause.message}`;
    served?.prepare?.(object);
    return undefined;
  } catch (error) {
    if (error instanceof ApiError) return error.message;
    throw error;
  }
}
