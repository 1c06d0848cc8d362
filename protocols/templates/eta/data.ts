// Values on their way into and out of an eta template.

import { createRequire } from 'node:module';
import { types } from 'node:util';
import type * as Luxon from 'luxon';
import { type Json, type JsonObject, put } from '../../json/value.js';
import { allocate, checkList, made, nested } from '../budget.js';
import { canonicalDuration } from '../durations.js';
import { fail } from '../errors.js';

let loaded: typeof Luxon | undefined;

/** The CommonJS build, whose settings are not those of the ES module that the rest of the process imports. */
export function luxon(): typeof Luxon {
  return (loaded ??= createRequire(import.meta.url)('luxon') as typeof Luxon);
}

/** Gives `target` a property that is worked out on first use, and is an ordinary one from then on. */
export function defineLazily(target: object, key: string, compute: () => unknown): void {
  const settle = (value: unknown): unknown => {
    Reflect.defineProperty(target, key, { value, writable: true, enumerable: true, configurable: true });
    return value;
  };
  Object.defineProperty(target, key, {
    get: () => settle(compute()),
    set: settle,
    enumerable: true,
    configurable: true,
  });
}

/** A copy that is made only as far as it is read, so that the caller's objects are neither walked nor changed. */
export function lazyCopy(data: unknown): unknown {
  if (typeof data !== 'object' || data === null) return data;
  if (data instanceof Date) return luxon().DateTime.fromJSDate(data, { zone: 'utc' });
  if (Array.isArray(data)) return data.map(lazyCopy);
  const copy = {};
  for (const key of Object.keys(data)) defineLazily(copy, key, () => lazyCopy((data as Record<string, unknown>)[key]));
  return copy;
}

export function toJson(value: unknown): Json {
  if (value === null || typeof value === 'boolean') return value;
  if (typeof value === 'string') return made(value);
  if (typeof value === 'number') return Number.isFinite(value) ? value : fail('a number is not finite');
  if (typeof value !== 'object') return fail(`a value is ${value === undefined ? 'undefined' : `a ${typeof value}`}`);

  const { DateTime, Duration } = luxon();
  const time = types.isDate(value) ? DateTime.fromMillis(value.getTime()) : value;
  if (DateTime.isDateTime(time))
    return time.toUTC().startOf('second').toISO({ suppressMilliseconds: true }) ?? fail('a DateTime is not valid');
  if (Duration.isDuration(time))
    return time.isValid ? canonicalDuration(time.toMillis()) : fail('a Duration is not valid');
  if (types.isMap(value) || types.isSet(value)) return fail('a Map or Set is not JSON');

  const size = Array.isArray(value) ? value.length : Object.keys(value).length;
  checkList(size);
  allocate(8 * size);
  return nested(() => {
    if (Array.isArray(value)) return Array.from(value, toJson);
    const object: JsonObject = {};
    for (const [key, item] of Object.entries(value)) if (item !== undefined) put(object, key, toJson(item));
    return object;
  });
}
