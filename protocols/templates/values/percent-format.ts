// `'%s-%02d' % (name, 3)`.

import { step } from '../budget.js';
import { fail } from '../errors.js';
import { type Spec, formatFloat, formatInt, formatText } from './format-spec.js';
import { toFloat, truncate } from './numbers.js';
import { represent, representInAscii, toText } from './print.js';
import { lengthOf, rewrite } from './text.js';
import { Dict, Undefined, type Value, isTuple, numeric, wrongType } from './value.js';

const CONVERSION = /%(?:\(([^)]*)\))?([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?[hlL]?([^]?)/g;

export function percentFormat(format: string, operand: Value): string {
  const args = isTuple(operand) ? operand.items : [operand];
  let used = 0;
  const next = (): Value => (used < args.length ? args[used++]! : fail('not enough arguments for the format'));
  const amount = (text: string): number => (text === '*' ? Number(integer(next())) : Number(text));

  const text = rewrite(format, CONVERSION, ([whole, key, flags = '', widthText = '', precision, type = '']) => {
    if (whole === '%%') return '%';
    step(4);
    const width = amount(widthText);
    const left = flags.includes('-') || width < 0;
    const zeros = flags.includes('0') && !left && !'srac'.includes(type);
    const spec: Spec = {
      fill: zeros ? '0' : ' ',
      align: left ? '<' : zeros ? '=' : '>',
      sign: flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : undefined,
      alternate: flags.includes('#'),
      width: Math.abs(width),
      precision: precision === undefined ? undefined : Math.max(0, amount(precision)),
      type,
    };
    if (key === undefined) return convert(next(), spec);
    if (!(operand instanceof Dict)) return wrongType(operand, 'a map for a format with names');
    used = args.length;
    const value = operand.get(key);
    return convert(value === undefined ? fail('the format names a key that the map lacks') : value, spec);
  });
  // Python lets anything that can be indexed go unused, taking it for a map of names.
  const mayGoUnused = operand instanceof Dict || Array.isArray(operand) || operand instanceof Undefined;
  return used < args.length && !mayGoUnused ? fail('too many arguments for the format') : text;
}

function integer(value: Value): bigint {
  const n = numeric(value);
  return typeof n === 'bigint' ? n : wrongType(value, 'an int for the format');
}

function convert(value: Value, spec: Spec): string {
  const number = (): bigint | number => numeric(value) ?? wrongType(value, 'a number for the format');
  if (spec.type === 's') return formatText(toText(value), spec);
  if (spec.type === 'r') return formatText(represent(value), spec);
  if (spec.type === 'a') return formatText(representInAscii(value), spec);
  if (spec.type === 'c' && typeof value === 'string' && lengthOf(value) === 1) return formatText(value, spec);
  if (/[diu]/.test(spec.type)) return formatInt(truncate(number()), spec);
  if (/[coxX]/.test(spec.type)) return formatInt(integer(value), spec);
  if (/[eEfFgG]/.test(spec.type)) return formatFloat(toFloat(number()), spec);
  return fail('the format has an unknown or unfinished % conversion');
}
