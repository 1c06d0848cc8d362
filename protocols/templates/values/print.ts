// Python's `str` and `repr`.

import { nested, step, Writer } from '../budget.js';
import { printFloat, printInt } from './numbers.js';
import { rewrite } from './text.js';
import { TimeValue } from './time.js';
import { Bag, Callable, Dict, Sequence, Undefined, type Value } from './value.js';

export function toText(value: Value): string {
  if (typeof value === 'string') return value;
  if (value instanceof Undefined) return '';
  return value instanceof TimeValue ? value.toString() : represent(value);
}

export function represent(value: Value): string {
  const out = new Writer();
  write(value, out);
  return out.text;
}

function write(value: Value, out: Writer): void {
  step();
  if (value === null) out.write('None');
  else if (typeof value === 'boolean') out.write(value ? 'True' : 'False');
  else if (typeof value === 'bigint') out.write(printInt(value));
  else if (typeof value === 'number') out.write(printFloat(value));
  else if (typeof value === 'string') out.write(quote(value));
  else if (Array.isArray(value)) writeAll(value, '[', ']', out, write);
  else if (value instanceof Dict) writeAll(value.entries(), '{', '}', out, writeEntry);
  else if (value instanceof Sequence) {
    if (value.details.printed) out.write(value.details.printed);
    else if (value.kind === 'tuple') writeAll(value.items, '(', value.items.length === 1 ? ',)' : ')', out, write);
    else writeAll(value.items, `${value.kind}([`, '])', out, write);
  } else if (value instanceof TimeValue) out.write(value.represent());
  else if (value instanceof Callable) out.write(`<function ${value.name}>`);
  else if (!(value instanceof Bag)) out.write('Undefined');
  else if (value.attributes instanceof Dict)
    writeAll(value.attributes.entries(), '<Namespace {', '}>', out, writeEntry);
  else out.write('<LoopContext>');
}

function writeEntry([key, value]: readonly [Value, Value], out: Writer): void {
  write(key, out);
  out.write(': ');
  write(value, out);
}

function writeAll<T>(
  items: readonly T[],
  open: string,
  close: string,
  out: Writer,
  each: (item: T, out: Writer) => void,
): void {
  step(4);
  out.write(open);
  nested(() =>
    items.forEach((item, i) => {
      if (i > 0) out.write(', ');
      each(item, out);
    }),
  );
  out.write(close);
}

const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t' };
const NOT_PLAIN = /['\\]|[^ -~]/gu;
const UNPRINTABLE = /[\p{C}\p{Z}]/u;

function quote(text: string): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const body = rewrite(text, NOT_PLAIN, ([character]) => {
    if (character === mark) return `\\${mark}`;
    return SHORT_ESCAPES[character] ?? (UNPRINTABLE.test(character) ? escapeCodePoint(character) : character);
  });
  return mark + body + mark;
}

function escapeCodePoint(character: string): string {
  const hex = character.codePointAt(0)!.toString(16);
  if (hex.length <= 2) return `\\x${hex.padStart(2, '0')}`;
  return hex.length <= 4 ? `\\u${hex.padStart(4, '0')}` : `\\U${hex.padStart(8, '0')}`;
}

/** Python's `ascii`. */
export function representInAscii(value: Value): string {
  return rewrite(represent(value), /[^ -~]/gu, ([character]) => escapeCodePoint(character));
}
