// Declaring built-ins with Python's calling rules.

import { fail } from '../errors.js';
import { Callable, type Named, type Value, type World, isTrue, numeric, wrongType } from '../values/value.js';

/** A filter, test or method of `Self`. */
export type Builtin<Self = Value> = (self: Self, args: Value[], named: Named, world: World) => Value;
/** An argument that may have been left out. */
export type Optional = Value | undefined;

/**
 * @param signature Parameter names separated by spaces. A name ending in `?` is optional, and a final `/` means that
 * none can be given by name. The body receives them in order, with `undefined` for those left out.
 */
export function define<Self = Value>(
  signature: string,
  body: (self: Self, args: Optional[], world: World) => Value,
): Builtin<Self> {
  const parameters = signature.split(' ').filter((word) => word !== '' && word !== '/');
  const names = parameters.map((word) => word.replace('?', ''));
  const required = parameters.filter((word) => !word.endsWith('?')).length;
  const byName = signature.endsWith('/') ? [] : names;

  return (self, args, named, world) => {
    if (args.length > names.length) fail(`too many arguments: at most ${names.length} can be given`);
    const bound: Optional[] = named.size > 0 ? [...args] : args;
    for (const [name, value] of named) {
      const at = byName.indexOf(name);
      if (at === -1) fail(`an argument has an unknown name; known are: ${byName.join(', ') || 'none'}`);
      if (at < args.length) fail(`the argument '${name}' was given twice`);
      bound[at] = value;
    }
    for (let at = 0; at < required; at++) if (bound[at] === undefined) fail(`the argument '${names[at]}' is missing`);
    return body(self, bound, world);
  };
}

export function bind<Self>(
  name: string,
  builtin: Builtin<Self>,
  self: Self,
  members?: Record<string, Value>,
): Callable {
  return new Callable(name, (args, named, world) => builtin(self, args, named, world), members && table(members));
}

/** Names from templates are looked up in maps, never in objects, which have a prototype. */
export function table<T>(entries: Record<string, T>): ReadonlyMap<string, T> {
  return new Map(Object.entries(entries));
}

export function asString(value: Optional): string {
  return typeof value === 'string' ? value : wrongType(value ?? null, 'a string');
}

export function asInt(value: Optional): bigint {
  const n = numeric(value ?? null);
  return typeof n === 'bigint' ? n : wrongType(value ?? null, 'an int');
}

/** An int used as a count or a position. It may be infinite, which every limit then refuses. */
export const asCount = (value: Optional): number => Number(asInt(value));

export const asNumber = (value: Optional): bigint | number =>
  numeric(value ?? null) ?? wrongType(value ?? null, 'a number');

export const asFlag = (value: Optional): boolean => isTrue(value ?? false);

/** For arguments where None means "not given". */
export function unlessNone<T>(value: Optional, convert: (value: Value) => T): T | undefined {
  return value === undefined || value === null ? undefined : convert(value);
}
