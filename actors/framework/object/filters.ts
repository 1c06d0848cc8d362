// Which objects a handler is for (R7).
import { equal, own, type Json } from '../../../protocols/json/value.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { fieldAt, keysOf } from './fields.js';

export const PRESENT: unique symbol = Symbol('present');
export const ABSENT: unique symbol = Symbol('absent');

/** A value to equal, `PRESENT`, `ABSENT`, or a test of your own. */
export type Matcher<V> =
  | (unknown extends V ? Json : Exclude<V, undefined>)
  | typeof PRESENT
  | typeof ABSENT
  | ((value: V | undefined) => boolean);

/** An object must pass all that are given. */
export interface Filter<T> {
  readonly labels?: Readonly<Record<string, Matcher<string>>>;
  readonly annotations?: Readonly<Record<string, Matcher<string>>>;
  /** By dotted path. */
  readonly fields?: Readonly<Record<string, Matcher<unknown>>>;
  readonly when?: (body: Readonly<T>) => boolean;
}

export function passes<T extends KubernetesObject>(body: T, { labels, annotations, fields, when }: Filter<T>): boolean {
  const all = (matchers: object | undefined, read: (key: string) => unknown): boolean =>
    Object.entries(matchers ?? {}).every(([key, matcher]) => isMatch(read(key), matcher));
  return (
    all(labels, (key) => own(body.metadata.labels, key)) &&
    all(annotations, (key) => own(body.metadata.annotations, key)) &&
    all(fields, (path) => fieldAt(body, keysOf(path))) &&
    (when?.(body) ?? true)
  );
}

/** Without a matcher, anything matches. */
export function isMatch(value: unknown, matcher: unknown): boolean {
  if (matcher === undefined) return true;
  if (matcher === PRESENT) return value !== undefined;
  if (matcher === ABSENT || matcher === null) return value === undefined;
  return typeof matcher === 'function' ? Boolean(matcher(value)) : equal(value, matcher);
}
