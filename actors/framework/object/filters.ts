// Which objects a handler is for (R7).
import { equal, own, type Json } from '../../../protocols/json/value.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { fieldAt, keysOf, type Paths } from './fields.js';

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
  readonly fields?: { readonly [Path in Paths<T>]?: Matcher<unknown> };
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

/** By label: its value, a list of values to choose from, `PRESENT` or `ABSENT`. The API server applies it. */
export type Selector = Readonly<Record<string, string | readonly string[] | typeof PRESENT | typeof ABSENT>>;

const WORD = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
const LABEL_KEY = new RegExp(`^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?${WORD}$`);
const LABEL_VALUE = new RegExp(`^(${WORD})?$`);

/** As the `matchExpressions` of a label selector. */
export function expressionsOf(selector: Selector = {}): { key: string; operator: string; values?: string[] }[] {
  return Object.keys(selector)
    .sort()
    .map((key) => {
      const wanted = selector[key]!;
      if (!LABEL_KEY.test(key)) throw new RangeError(`${JSON.stringify(key)} is not the key of a label`);
      if (wanted === PRESENT || wanted === ABSENT)
        return { key, operator: wanted === PRESENT ? 'Exists' : 'DoesNotExist' };
      const values = [wanted].flat();
      if (values.length === 0 || !values.every((value) => typeof value === 'string' && LABEL_VALUE.test(value)))
        throw new RangeError(`${JSON.stringify(wanted)} is not a value for the label ${key}`);
      return { key, operator: 'In', values };
    });
}

/** As a query carries it. */
export function selectorText(selector: Selector | undefined): string | undefined {
  const terms = expressionsOf(selector).map(({ key, operator, values }) =>
    values ? `${key} in (${values.join(',')})` : operator === 'Exists' ? key : `!${key}`,
  );
  return terms.join(',') || undefined;
}

export function isSelected({ metadata }: KubernetesObject, selector: Selector): boolean {
  return Object.entries(selector).every(([key, wanted]) =>
    [wanted].flat().some((one) => isMatch(own(metadata.labels, key), one)),
  );
}
