// Typed output: a template such as `{{ seats | int }}` gives a number, judged by the characters of its source.

import type { Json } from '../json/value.js';
import { isYes } from './builtins/text-filters.js';
import { readJson } from './values/json.js';
import { readFloat, readInt } from './values/numbers.js';
import type { Value } from './values/value.js';

type Conversion = 'bool' | 'int' | 'float' | 'list' | 'object';

function conversionFor(source: string): Conversion | undefined {
  if (!source.startsWith('{{') || source.includes('{{', 2)) return undefined;
  const newline = source.indexOf('\n');
  if (newline !== -1 && newline !== source.length - 1) return undefined;
  const ending = source.slice(source.lastIndexOf('|'));
  return /^\| *(bool|int|float|list|object) *\}\}\n?$/.exec(ending)?.[1] as Conversion | undefined;
}

/** The typed value of a var. Text that cannot be read stays text. */
export function typedValue(source: string, text: string): Value {
  const conversion = conversionFor(source);
  if (conversion === undefined) return text;
  if (conversion === 'bool') return isYes(text);
  const value = conversion === 'int' ? readInt(text) : conversion === 'float' ? readFloat(text) : readJson(text);
  return value === undefined ? text : value;
}

/** The same for a final result, which has to be JSON. */
export function typedResult(source: string, text: string): Json {
  const conversion = conversionFor(source);
  if (conversion === 'list' || conversion === 'object') {
    try {
      return JSON.parse(text) as Json;
    } catch {
      return text;
    }
  }
  const value = conversion && typedValue(source, text);
  if (typeof value === 'boolean') return value;
  return (typeof value === 'bigint' || typeof value === 'number') && Number.isFinite(Number(value))
    ? Number(value)
    : text;
}
