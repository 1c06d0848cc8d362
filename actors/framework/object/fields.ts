// Paths into objects. A path is dotted text, or a list of keys where a key has dots of its own.
import { isObject, own, put, type Json, type JsonObject } from '../../../protocols/json/value.js';

export type FieldPath = string | readonly string[];

type Keys<P> = P extends `${infer Head}.${infer Rest}` ? [Head, ...Keys<Rest>] : P extends string ? [P] : P;
type Descend<V, K> = K extends readonly [infer Head, ...infer Rest]
  ? Head extends keyof NonNullable<V>
    ? Descend<NonNullable<V>[Head], Rest>
    : unknown
  : V;

/** The type of the field at a path; `unknown` where the object's type does not say. */
export type FieldOf<T, P extends FieldPath> = Descend<T, Keys<P>> | undefined;

/** The dotted paths that a type has. Below six levels, and where the type does not say, any path will do. */
export type Paths<V, Depth extends unknown[] = []> = unknown extends V
  ? string
  : V extends readonly unknown[]
    ? never
    : V extends object
      ? Depth['length'] extends 6
        ? string
        : { [K in keyof V & string]: K | `${K}.${Paths<V[K], [...Depth, 0]>}` }[keyof V & string]
      : never;

type Dotted<P> = P extends readonly [infer Head extends string, ...infer Rest]
  ? Rest extends []
    ? Head
    : `${Head}.${Dotted<Rest>}`
  : P extends string
    ? P
    : string;

/** The path itself if the type has it, or if it is only known at run time. Otherwise what it could have been. */
export type CheckedPath<T, P extends FieldPath> =
  string extends Dotted<P> ? P : Dotted<P> extends Paths<T> ? P : Paths<T>;

export function keysOf(path: FieldPath): readonly string[] {
  const keys = typeof path === 'string' ? path.split('.') : path;
  if (keys.length === 0 || keys.includes('')) throw new RangeError(`${JSON.stringify(path)} is not a field path`);
  return keys;
}

/** Null counts as absent (R15). */
export function fieldAt(root: unknown, keys: readonly string[]): Json | undefined {
  return (
    keys.reduce((value, key) => (isObject(value) ? own(value, key) : undefined), root as Json | undefined) ?? undefined
  );
}

/** A copy with that field set, or without it. Parents that stay are shared with the original. */
export function withField<V>(root: V, [key, ...rest]: readonly string[], value: unknown): V {
  if (key === undefined) return value as V;
  if (value === undefined && fieldAt(root, [key, ...rest]) === undefined) return root;
  const copy: JsonObject = isObject(root) ? { ...root } : {};
  const child = withField(own(copy, key), rest, value);
  if (child === undefined) delete copy[key];
  else put(copy, key, child);
  return copy as V;
}

/** A copy without that field, and without the maps that this leaves empty. */
export function withoutField<V>(root: V, keys: readonly string[]): V {
  if (fieldAt(root, keys) === undefined) return root;
  const rest = withField(root, keys, undefined);
  const parent = keys.slice(0, -1);
  return parent.length > 0 && isEmptyMap(fieldAt(rest, parent)) ? withoutField(rest, parent) : rest;
}

export function isEmptyMap(value: unknown): boolean {
  return isObject(value) && Object.keys(value).length === 0;
}
