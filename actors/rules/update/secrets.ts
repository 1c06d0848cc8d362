// A Secret is written with `stringData` and stored with `data`. For an update the two are one map (P52).
import { isObject, own, type Json, type JsonObject } from '../../../protocols/json/value.js';
import type { Kind } from '../../../protocols/kubernetes/object.js';

export function isSecret({ apiVersion, kind }: Partial<Kind>): boolean {
  return apiVersion === 'v1' && kind === 'Secret';
}

/** The definition as the API server would store it. A value that is not text stays, for the server to refuse. */
export function asStored<T extends JsonObject & Kind>(definition: T): T {
  const { stringData, ...rest } = definition;
  if (!isSecret(definition) || !isObject(stringData)) return definition;
  const encoded = Object.entries(stringData).map(([key, text]): [string, Json] => [
    key,
    typeof text === 'string' ? Buffer.from(text).toString('base64') : (text ?? ''),
  ]);
  return { ...rest, data: { ...dataOf(definition), ...Object.fromEntries(encoded) } } as unknown as T;
}

/** Both spellings of a path into a Secret's data; undefined for any other path. */
export function spellingsOf(path: string): string[] | undefined {
  const rest = /^\/(?:data|stringData)(\/.*)?$/.exec(path);
  return rest ? [`/data${rest[1] ?? ''}`, `/stringData${rest[1] ?? ''}`] : undefined;
}

/** The definition with the stored value for each key that is different in `redrawn`, and so came from chance. */
export function withStoredDraws<T extends JsonObject & Kind>(definition: T, redrawn: T, state: JsonObject): T {
  const [wanted, other, stored] = [dataOf(asStored(definition)), dataOf(asStored(redrawn)), dataOf(state)];
  const drawn = Object.keys(wanted).filter((key) => wanted[key] !== own(other, key) && Object.hasOwn(stored, key));
  if (drawn.length === 0) return definition;
  const kept = Object.fromEntries(drawn.map((key) => [key, stored[key]!]));
  const { stringData } = definition;
  return {
    ...definition,
    data: { ...dataOf(definition), ...kept },
    ...(isObject(stringData) && {
      stringData: Object.fromEntries(Object.entries(stringData).filter(([key]) => !drawn.includes(key))),
    }),
  };
}

const dataOf = ({ data }: JsonObject): JsonObject => (isObject(data) ? data : {});
