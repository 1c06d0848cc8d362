import { crawl, step } from '../budget.js';
import { fail } from '../errors.js';
import { itemsOf } from '../values/sequences.js';
import { isTuple, tuple } from '../values/value.js';
import { asCount, asFlag, asString, define, table, unlessNone, type Builtin, type Optional } from './define.js';
import * as text from '../values/text.js';

type Method = Builtin<string>;

/** The part that `start` and `end` select and where it begins; undefined if they cross. */
function window(self: string, start: Optional, end: Optional): { part: string; from: number } | undefined {
  if (start === undefined && end === undefined) return { part: self, from: 0 };
  const length = text.lengthOf(self);
  const absolute = (at: number): number => (at < 0 ? Math.max(0, at + length) : at);
  const from = absolute(unlessNone(start, asCount) ?? 0);
  const to = Math.min(length, absolute(unlessNone(end, asCount) ?? length));
  return from > to ? undefined : { part: text.substring(self, from, to), from };
}

export function find(self: string, [needle, start, end]: Optional[], fromRight = false): bigint {
  const sought = asString(needle);
  const within = window(self, start, end);
  if (!within) return -1n;
  text.chargeSearch(within.part, sought);
  const at = fromRight ? within.part.lastIndexOf(sought) : within.part.indexOf(sought);
  return BigInt(at === -1 ? at : within.from + text.lengthOf(within.part.slice(0, at)));
}

const hasAffix = (test: 'startsWith' | 'endsWith'): Method =>
  define('affix start? end? /', (self, [affix, start, end]) => {
    const part = window(self, start, end)?.part;
    return (isTuple(affix) ? affix.items : [affix]).some((each) => {
      crawl(8 + asString(each).length);
      return part?.[test](asString(each));
    });
  });

const withoutAffix = (remove: (self: string, affix: string) => string): Method =>
  define('affix /', (self, [affix]) => {
    crawl(asString(affix).length);
    return remove(self, asString(affix));
  });

/** @param stranger Matches a character outside the class. */
const isAll = (stranger: RegExp): Method =>
  define('', (self) => {
    step(self.length / 4);
    return self !== '' && !stranger.test(self);
  });

const justify = (align: '<' | '>'): Method =>
  define('width fill? /', (self, [width, fill = ' ']) => {
    if (text.lengthOf(asString(fill)) !== 1) fail('the fill must be one character');
    return text.pad(self, asCount(width), asString(fill), align);
  });

const strip = (side: text.Side): Method =>
  define('chars? /', (self, [characters]) => text.strip(self, unlessNone(characters, asString), side));

const split = (fromRight: boolean): Method =>
  define('sep? maxsplit?', (self, [separator, most = -1n]) =>
    text.split(self, unlessNone(separator, asString), asCount(most), fromRight),
  );

const partition = (fromRight: boolean): Method =>
  define('sep /', (self, [separator]) => {
    const [before = '', after] = text.split(self, asString(separator), 1, fromRight);
    if (after !== undefined) return tuple(before, asString(separator), after);
    return fromRight ? tuple('', '', self) : tuple(self, '', '');
  });

export const STRING_METHODS = table<Method>({
  capitalize: define('', text.capitalize),
  count: define('sub start? end? /', (self, [needle, start, end]) => {
    const sought = asString(needle);
    const part = window(self, start, end)?.part;
    if (part === undefined) return 0n;
    return BigInt(sought === '' ? text.lengthOf(part) + 1 : text.split(part, sought).length - 1);
  }),
  endswith: hasAffix('endsWith'),
  find: define('sub start? end? /', (self, args) => find(self, args)),
  index: define('sub start? end? /', (self, args) => {
    const at = find(self, args);
    return at < 0n ? fail('the substring was not found') : at;
  }),
  isalnum: isAll(/[^\p{L}\p{N}]/u),
  isalpha: isAll(/\P{L}/u),
  isdigit: isAll(/[^\p{Nd}²³¹⁰⁴-⁹₀-₉①-⑨]/u),
  join: define('items /', (self, [items = null]) => text.join(itemsOf(items).map(asString), self)),
  ljust: justify('<'),
  lower: define('', text.lower),
  lstrip: strip('left'),
  partition: partition(false),
  removeprefix: withoutAffix((self, affix) => (self.startsWith(affix) ? self.slice(affix.length) : self)),
  removesuffix: withoutAffix((self, affix) =>
    self.endsWith(affix) ? self.slice(0, self.length - affix.length) : self,
  ),
  replace: define('old new count? /', (self, [old, replacement, most = -1n]) =>
    text.replace(self, asString(old), asString(replacement), asCount(most)),
  ),
  rfind: define('sub start? end? /', (self, args) => find(self, args, true)),
  rjust: justify('>'),
  rpartition: partition(true),
  rsplit: split(true),
  rstrip: strip('right'),
  split: split(false),
  splitlines: define('keepends?', (self, [keepEnds]) => text.splitLines(self, asFlag(keepEnds))),
  startswith: hasAffix('startsWith'),
  strip: strip('both'),
  title: define('', (self) => text.rewrite(self, /\p{Cased}+/gu, ([word]) => text.capitalize(word))),
  upper: define('', text.upper),
  zfill: define('width /', (self, [width]) => {
    const sign = /^[+-]?/.exec(self)![0];
    return sign + text.pad(self.slice(sign.length), asCount(width) - sign.length, '0', '>');
  }),
});
