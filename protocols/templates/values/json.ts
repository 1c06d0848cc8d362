// JSON as Python writes and reads it: `1.0` stays a float, large integers stay exact, and keys keep their order.

import { Writer, checkList, crawl, nested, step } from '../budget.js';
import { sortBy } from './compare.js';
import { printFloat, printInt, readInt } from './numbers.js';
import { repeat, rewrite } from './text.js';
import { Dict, type Value, isTuple, wrongType } from './value.js';

export interface JsonStyle {
  sortKeys?: boolean;
  indent?: string;
  compact?: boolean;
}

const NEEDS_ESCAPE = /["\\]|[^ -~]/g;

export function escapeUnit(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

function quote(text: string): string {
  return `"${rewrite(text, NEEDS_ESCAPE, ([unit]) => (unit > '~' ? escapeUnit(unit) : JSON.stringify(unit).slice(1, -1)))}"`;
}

function scalar(value: Value, expected: string): string {
  if (value === null || typeof value === 'boolean') return String(value);
  if (typeof value === 'bigint') return printInt(value);
  if (typeof value === 'number') return Number.isFinite(value) ? printFloat(value) : String(value);
  return wrongType(value, expected);
}

export function writeJson(root: Value, { sortKeys, indent, compact }: JsonStyle = {}): string {
  const out = new Writer();
  const comma = compact || indent !== undefined ? ',' : ', ';
  const newline = (level: number): string => (indent === undefined ? '' : `\n${repeat(indent, level)}`);

  function writeAll<T>(items: readonly T[], brackets: string, level: number, each: (item: T) => void): void {
    if (items.length === 0) return out.write(brackets);
    step(4);
    nested(() =>
      items.forEach((item, i) => {
        out.write((i === 0 ? brackets[0] : comma) + newline(level + 1));
        each(item);
      }),
    );
    out.write(newline(level) + brackets[1]);
  }

  function write(value: Value, level: number): void {
    step();
    if (typeof value === 'string') out.write(quote(value));
    else if (Array.isArray(value)) writeAll(value, '[]', level, (item) => write(item, level + 1));
    else if (isTuple(value)) writeAll(value.items, '[]', level, (item) => write(item, level + 1));
    else if (value instanceof Dict) {
      const entries = sortKeys ? sortBy(value.entries(), ([key]) => key) : value.entries();
      writeAll(entries, '{}', level, ([key, item]) => {
        out.write(quote(typeof key === 'string' ? key : scalar(key, 'a key that JSON can hold')));
        out.write(compact ? ':' : ': ');
        write(item, level + 1);
      });
    } else out.write(scalar(value, 'a value that JSON can hold'));
  }

  write(root, 0);
  return out.text;
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[^\s,:[\]{}]+/g;

/** Undefined if the text is not JSON. */
export function readJson(text: string): Value | undefined {
  // The native parser is asked first, so that what follows can take the syntax for granted.
  step(text.length / 4);
  try {
    JSON.parse(text);
  } catch {
    return undefined;
  }
  const tokens = text.matchAll(TOKEN);
  const next = (): string => {
    step();
    return (tokens.next().value as RegExpMatchArray)[0];
  };

  function read(token: string): Value {
    if (token === '[') return nested(readList);
    if (token === '{') return nested(readMap);
    crawl(token.length / 4);
    return /^-?\d+$/.test(token) ? readInt(token)! : (JSON.parse(token) as Value);
  }
  function readList(): Value {
    const list: Value[] = [];
    for (let token = next(); token !== ']'; token = next()) checkList(list.push(read(token)));
    return list;
  }
  function readMap(): Value {
    const map = new Dict();
    for (let token = next(); token !== '}'; token = next()) map.set(read(token), read(next()));
    return map;
  }
  return read(next());
}
