// What a claim shows of a managed object (C34), less the fields in its provider's `redactState`.
import type { Names } from '../../../protocols/api/names.js';
import type { Provider, State } from '../../../protocols/api/resources.js';
import { segmentsOf } from '../../../protocols/json/pointer.js';
import { isObject, own, type Json, type JsonObject } from '../../../protocols/json/value.js';
import { cached } from './context.js';
import { isCopyOfObject, withoutAnnotations } from './views.js';

const TRIMMED = [
  ['metadata', 'managedFields'],
  ['metadata', 'generation'],
  ['status', 'diffBase'],
];

/** A Secret is written with `stringData` and read back with `data`, so hiding one has to hide the other. */
const TWINS: Readonly<Record<string, string>> = { data: 'stringData', stringData: 'data' };

/** The keys that lead to each redacted field. The empty path, for a malformed pointer, stands for everything. */
export const redactedPaths = cached((provider: Provider): string[][] =>
  (provider.spec.redactState ?? []).flatMap((pointer) => {
    const path = segmentsOf(pointer) ?? [];
    const twin = own(TWINS, path[0] ?? '');
    return twin ? [path, [twin, ...path.slice(1)]] : [path];
  }),
);

/**
 * Without its provider nobody knows what has to stay hidden, so then only the object's identity is shown. The same goes
 * for an entry that was made before its provider was converted to `objects`.
 */
export function visibleState(names: Names, provider: Provider | undefined, state: State): JsonObject {
  const paths = provider && !provider.spec.objects ? redactedPaths(provider) : [[]];
  if (paths.some((path) => path.length === 0)) {
    const { name, namespace, uid } = state.metadata;
    return { apiVersion: state.apiVersion, kind: state.kind, metadata: { name, ...(namespace && { namespace }), uid } };
  }
  const prefix = `${names.domain}/`;
  const metadata = withoutAnnotations(
    state.metadata,
    (key) => key.startsWith(prefix) || (paths.length > 0 && isCopyOfObject(key)),
  );
  return [...TRIMMED, ...paths].reduce(without, { ...state, metadata } as State as JsonObject);
}

/** Whether `visibleState` showed no more than the identity. */
export const isOnlyIdentity = ({ metadata, ...rest }: JsonObject): boolean =>
  Object.keys(rest).length === 2 && isObject(metadata) && metadata.resourceVersion === undefined;

/** The object less one field; itself if it has no such field. A list item becomes null, so the others keep their index. */
export function without(object: JsonObject, path: readonly string[]): JsonObject {
  return path.length === 0 ? {} : (remove(object, path) as JsonObject);
}

function remove(value: Json, [key, ...rest]: readonly string[]): Json {
  const isList = Array.isArray(value) && /^\d+$/.test(key!);
  const child = isList ? value[Number(key)] : isObject(value) ? own(value, key!) : undefined;
  if (child === undefined) return value;
  const changed = rest.length > 0 ? remove(child, rest) : undefined;
  if (changed === child) return value;
  if (isList) return value.with(Number(key), changed ?? null);
  if (changed !== undefined) return { ...(value as JsonObject), [key!]: changed };
  const { [key!]: removed, ...others } = value as JsonObject;
  return others;
}
