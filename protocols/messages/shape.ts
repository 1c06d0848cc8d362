// Small checks for bodies that come from another replica. Fields that a shape does not name are ignored.
import { isObject } from '../json/value.js';

export type Check = (value: unknown) => boolean;

export const text: Check = (value) => typeof value === 'string';
export const number: Check = (value) => typeof value === 'number';
export const boolean: Check = (value) => typeof value === 'boolean';

export function optional(check: Check): Check {
  return (value) => value === undefined || check(value);
}

export function listOf(check: Check): Check {
  return (value) => Array.isArray(value) && value.every(check);
}

export function shape<T>(fields: Partial<Record<keyof T, Check>>): (value: unknown) => value is T {
  const checks = Object.entries(fields as Record<string, Check>);
  return (value): value is T => isObject(value) && checks.every(([key, check]) => check(value[key]));
}

export const resource: Check = shape({
  metadata: shape({ name: text, namespace: text, uid: text, resourceVersion: text }),
  spec: isObject,
});

export const entry: Check = shape({
  name: optional(text),
  provider: shape({ name: text }),
  template: optional(isObject),
  generated: optional(listOf(text)),
});
