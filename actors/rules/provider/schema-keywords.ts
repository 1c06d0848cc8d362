// The keywords that judge a value by itself, without descending into it, and their wording (P16).
import { canonical, equal, isObject, TYPES, type Json, type JsonObject } from '../../../protocols/json/value.js';
import { show } from './python-notation.js';

/** The first line of an error. Most are never read, as under `anyOf`, so it is worded only on demand. */
export type Complaint = () => string;
type Assertion = (value: Json, argument: Json, schema: JsonObject) => Complaint | undefined;

const unless = (passes: boolean, value: Json, words: string): Complaint | undefined =>
  passes ? undefined : () => `${show(value)} ${words}`;

const itemCount = (value: Json) => (Array.isArray(value) ? value.length : undefined);
const keyCount = (value: Json) => (isObject(value) ? Object.keys(value).length : undefined);
const numberOf = (value: Json) => (typeof value === 'number' ? value : undefined);
const codePoints = (value: Json) =>
  typeof value === 'string' ? value.replace(/[\ud800-\udbff][\udc00-\udfff]/g, '.').length : undefined;

/** A keyword whose argument is a number, and which applies only to values that `measure` has an answer for. */
function limit(
  measure: (value: Json) => number | undefined,
  judge: (size: number, limit: number, schema: JsonObject) => string | false,
): Assertion {
  return (value, argument, schema) => {
    const size = measure(value);
    const words = size !== undefined && typeof argument === 'number' && judge(size, argument, schema);
    return unless(!words, value, words || '');
  };
}

const tooLong = (size: number, most: number) => size > most && 'is too long';
const tooShort = (size: number, least: number) =>
  size < least && (least === 1 ? 'should be non-empty' : 'is too short');

function isMultiple(value: number, factor: number): boolean {
  if (Number.isInteger(factor)) return value % factor === 0;
  // 0.3 is a multiple of 0.1 to everyone but binary floating point.
  const quotient = value / factor;
  return Math.abs(quotient - Math.round(quotient)) <= 4 * Number.EPSILON * Math.abs(quotient);
}

export const ASSERTIONS: Readonly<Record<string, Assertion>> = {
  enum: (value, choices) =>
    !Array.isArray(choices) || choices.some((choice) => equal(choice, value))
      ? undefined
      : () => `${show(value)} is not one of ${show(choices)}`,
  maxItems: limit(itemCount, tooLong),
  maxLength: limit(codePoints, tooLong),
  maxProperties: limit(keyCount, (size, most) => size > most && 'has too many properties'),
  maximum: limit(numberOf, (value, most, { exclusiveMaximum }) =>
    exclusiveMaximum
      ? value >= most && `is greater than or equal to the maximum of ${show(most)}`
      : value > most && `is greater than the maximum of ${show(most)}`,
  ),
  minItems: limit(itemCount, tooShort),
  minLength: limit(codePoints, tooShort),
  minProperties: limit(keyCount, (size, least) => size < least && 'does not have enough properties'),
  minimum: limit(numberOf, (value, least, { exclusiveMinimum }) =>
    exclusiveMinimum
      ? value <= least && `is less than or equal to the minimum of ${show(least)}`
      : value < least && `is less than the minimum of ${show(least)}`,
  ),
  multipleOf: limit(numberOf, (value, factor) => !isMultiple(value, factor) && `is not a multiple of ${show(factor)}`),
  required(value, names) {
    if (!isObject(value) || !Array.isArray(names)) return undefined;
    const missing = names.find((name) => !Object.hasOwn(value, String(name)));
    return missing === undefined ? undefined : () => `${show(missing)} is a required property`;
  },
  type(value, type, { nullable }) {
    if (value === null) return nullable === true ? undefined : () => 'None for not nullable';
    const types = Array.isArray(type) ? type : [type];
    if (types.some((name) => TYPES.get(name)?.(value))) return undefined;
    return () => `${show(value)} is not of type ${types.map(show).join(', ')}`;
  },
  uniqueItems: (value, isOn) =>
    unless(
      isOn !== true || !Array.isArray(value) || new Set(value.map(canonical)).size === value.length,
      value,
      'has non-unique elements',
    ),
};
