// Filters that work on the text of their value. A string var reaches them as its text, not as its typed value.

import { crawl, made, step } from '../budget.js';
import { fail } from '../errors.js';
import { generate } from '../strgen.js';
import { formatValue } from '../values/format-spec.js';
import { readFloat, readInt, toFloat, truncate } from '../values/numbers.js';
import { percentFormat } from '../values/percent-format.js';
import { toText } from '../values/print.js';
import { itemsOf, sizeOf, unpack } from '../values/sequences.js';
import { strptime } from '../values/strptime.js';
import { parseInterval } from '../values/time-arithmetic.js';
import { Dict, isTrue, numeric, Sequence, Undefined, wrongType, type Value, type World } from '../values/value.js';
import { asCount, asFlag, asString, define, unlessNone, type Builtin, type Optional } from './define.js';
import * as text from '../values/text.js';

const onText = (signature: string, body: (self: string, args: Optional[], world: World) => Value): Builtin =>
  define(signature, (value, args, world) => body(toText(value), args, world));

export const isYes = (word: string): boolean => word.length < 5 && /^(?:yes|y|true|t|1)$/i.test(word);
export const isNo = (word: string): boolean => word.length < 6 && /^(?:no|n|false|f|0)$/i.test(word);
export const toBool = (value: Value): boolean => (typeof value === 'string' ? isYes(value) : isTrue(value));

function floatOf(value: Value): number | undefined {
  if (value instanceof Undefined) value.fail();
  if (typeof value === 'string') return readFloat(value);
  const n = numeric(value);
  return n === undefined ? n : toFloat(n);
}

const ENTITIES: Readonly<Record<string, string>> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&#34;',
  "'": '&#39;',
};
const escape = onText('', (self) => text.rewrite(self, /[&<>"']/g, ([character]) => ENTITIES[character]!));

function percentEncode(value: Value, inQuery: boolean): string {
  return text.rewrite(toText(value), /[^\w.~-]/gu, ([character]) => {
    if (character === (inQuery ? ' ' : '/')) return inQuery ? '+' : '/';
    step(4);
    return Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&');
  });
}

const isBase64 = (self: string): boolean => /^[A-Za-z0-9+/\s]*={0,2}\n?$/.test(self);

function recode(self: string, from: BufferEncoding, to: BufferEncoding): string {
  crawl(self.length);
  return made(Buffer.from(self, from).toString(to));
}

const DECIMAL_SIZES = ['kB', 'MB', 'GB', 'TB', 'PB', 'EB', 'ZB', 'YB'];
const BINARY_SIZES = ['KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB', 'ZiB', 'YiB'];

export const TEXT_FILTERS: Record<string, Builtin> = {
  bool: define('', toBool),
  int: define('default? base?', (value, [fallback = 0n, base = 10n]) => {
    if (typeof value === 'bigint') return value;
    const whole = typeof value === 'string' ? readInt(value, asCount(base)) : undefined;
    if (whole !== undefined) return whole;
    const float = floatOf(value);
    return float !== undefined && Number.isFinite(float) ? truncate(float) : fallback;
  }),
  float: define('default?', (value, [fallback = 0]) => floatOf(value) ?? fallback),
  string: onText('', (self) => self),
  safe: onText('', (self) => self),
  escape,
  e: escape,
  b64encode: onText('', (self) => recode(self, 'utf8', 'base64')),
  b64decode: define('', (value) => {
    // A key that a Secret lacks must not become an empty password.
    if (value instanceof Undefined) value.fail();
    const self = toText(value);
    return isBase64(self) ? recode(self, 'base64', 'utf8') : fail('the text is not base64');
  }),
  upper: onText('', text.upper),
  lower: onText('', text.lower),
  capitalize: onText('', text.capitalize),
  title: onText('', (self) => text.rewrite(self, /[^-\s({[<]+/g, ([word]) => text.capitalize(word))),
  trim: onText('chars?', (self, [characters]) => text.strip(self, unlessNone(characters, asString))),
  replace: onText('old new count?', (self, [old = null, replacement = null, most]) =>
    text.replace(self, toText(old), toText(replacement), unlessNone(most, asCount)),
  ),
  center: onText('width?', (self, [width = 80n]) => {
    const columns = asCount(width);
    const missing = columns - text.lengthOf(self);
    // Python puts an odd space on the left when the width is odd.
    return text.pad(missing > 0 && missing % 2 && columns % 2 ? ` ${self}` : self, columns, ' ', '^');
  }),
  wordcount: onText('', (self) => {
    crawl(self.length * 2);
    let count = 0n;
    for (const word = /[\p{L}\p{N}_]+/gu; word.test(self); count++) step();
    return count;
  }),
  format: (value, args, named) => {
    if (args.length > 0 && named.size > 0) fail('format takes positional or named arguments, not both');
    return percentFormat(toText(value), named.size > 0 ? Dict.of(named) : new Sequence(args));
  },
  indent: define('width? first? blank?', (value, [width = 4n, first, blank]) => {
    const indent = typeof width === 'string' ? width : text.repeat(' ', asCount(width));
    const lines = text.splitLines(`${asString(value)}\n`);
    const indented = (line: string, i: number): boolean => (i === 0 ? asFlag(first) : line !== '' || asFlag(blank));
    return text.join(
      lines.map((line, i) => (indented(line, i) ? indent + line : line)),
      '\n',
    );
  }),
  truncate: define('length? killwords? end? leeway?', (value, [length = 255n, killWords, end = '...', leeway]) => {
    const room = asCount(length) - text.lengthOf(asString(end));
    const tolerance = unlessNone(leeway, asCount) ?? 5;
    if (room < 0 || tolerance < 0) fail('truncate needs room for its ending, and a leeway of zero or more');
    if (sizeOf(value) <= asCount(length) + tolerance) return value;
    const kept = text.substring(asString(value), 0, room);
    return made((asFlag(killWords) ? kept : text.split(kept, ' ', 1, true)[0]) + asString(end));
  }),
  urlencode: define('', (value) => {
    if (!(value instanceof Dict || value instanceof Sequence || Array.isArray(value)))
      return percentEncode(value, false);
    const pairs = value instanceof Dict ? value.entries() : itemsOf(value).map((pair) => unpack(pair, 2));
    step(4 * pairs.length);
    return text.join(
      pairs.map((pair) => pair.map((part) => percentEncode(part, true)).join('=')),
      '&',
    );
  }),
  filesizeformat: define('binary?', (value, [binary]) => {
    const bytes = floatOf(value) ?? wrongType(value, 'a number');
    const [base, names] = asFlag(binary) ? [1024, BINARY_SIZES] : [1000, DECIMAL_SIZES];
    if (bytes < base) return bytes === 1 ? '1 Byte' : `${truncate(bytes)} Bytes`;
    let power = 2;
    while (power <= names.length && bytes >= base ** power) power++;
    return `${formatValue((base * bytes) / base ** power, '.1f')} ${names[power - 2]}`;
  }),
  parse_time_interval: define('', (value) =>
    value instanceof Undefined ? value.fail() : parseInterval(toText(value)),
  ),
  to_datetime: define('format?', (value, [format = '%Y-%m-%d %H:%M:%S']) =>
    value instanceof Undefined ? value.fail() : strptime(toText(value), asString(format)),
  ),
  strgen: define('', (value, _, world) => generate(asString(value), world)),
};
