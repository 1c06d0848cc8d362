// String operations by code point, each charged for its worst case.

import { Writer, checkList, crawl, made, reserveString, scan, step } from '../budget.js';
import { fail } from '../errors.js';

const SURROGATE = /[\ud800-\udfff]/;
// eslint-disable-next-line no-control-regex -- Python counts the separator controls as space.
const SPACE = /[\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]/;
// eslint-disable-next-line no-control-regex -- And most of them as line breaks.
const LINE_BREAK = /\r\n|[\n-\r\x1c-\x1e\x85\u2028\u2029]/g;

export function isSpace(character: string | undefined): boolean {
  return character !== undefined && (character === ' ' || (!isVisibleAscii(character) && SPACE.test(character)));
}

const isVisibleAscii = (character: string): boolean => character.charCodeAt(0) > 32 && character.charCodeAt(0) < 127;

/** Something that is indexed by code point: the string itself when it has no surrogates. */
export function codePoints(text: string): string | string[] {
  scan(text.length);
  if (!SURROGATE.test(text)) return text;
  step(text.length);
  return Array.from(text);
}

export const lengthOf = (text: string): number => codePoints(text).length;

export function substring(text: string, start: number, end?: number): string {
  const part = codePoints(text).slice(start, end);
  return typeof part === 'string' ? part : made(part.join(''));
}

export function compareText(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  let at = 0;
  while (at < shared && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  crawl(at / 4);
  return at === shared ? a.length - b.length : a.codePointAt(at)! - b.codePointAt(at)!;
}

/** Charges for one pass of `indexOf` or `lastIndexOf`, which at worst compare the whole needle at every place. */
export function chargeSearch(text: string, needle: string): void {
  scan(text.length + Math.max(0, text.length - needle.length) * needle.length * 2);
}

export type Side = 'left' | 'right' | 'both';

export function strip(text: string, characters?: string, side: Side = 'both'): string {
  if (characters !== undefined) step(characters.length / 2);
  const unwanted = characters === undefined ? undefined : new Set(characters);
  const points = unwanted ? codePoints(text) : text;
  const goes = (at: number): boolean => {
    step(0.25);
    return unwanted ? unwanted.has(points[at]!) : isSpace(points[at]);
  };
  scan(text.length);
  let start = 0;
  let end = points.length;
  while (side !== 'right' && start < end && goes(start)) start++;
  while (side !== 'left' && start < end && goes(end - 1)) end--;
  const kept = points.slice(start, end);
  return typeof kept === 'string' ? kept : made(kept.join(''));
}

function add(parts: string[], part: string): void {
  step();
  checkList(parts.length + 1);
  parts.push(part);
}

/** Splits at most `most` times (negative for no limit), on runs of space when there is no separator. */
export function split(text: string, separator: string | undefined, most = -1, fromRight = false): string[] {
  if (separator === '') fail('the separator is empty');
  if (separator === undefined) return splitOnSpace(text, most, fromRight);
  chargeSearch(text, separator);
  const parts: string[] = [];
  let rest = text;
  while (parts.length !== most) {
    const at = fromRight ? rest.lastIndexOf(separator) : rest.indexOf(separator);
    if (at === -1) break;
    const [before, after] = [rest.slice(0, at), rest.slice(at + separator.length)];
    add(parts, fromRight ? after : before);
    rest = fromRight ? before : after;
  }
  add(parts, rest);
  return fromRight ? parts.reverse() : parts;
}

function splitOnSpace(text: string, most: number, fromRight: boolean): string[] {
  step(text.length / 4);
  const { length } = text;
  const spaceAt = (at: number): boolean => isSpace(text[fromRight ? length - 1 - at : at]);
  const parts: string[] = [];
  for (let at = 0; at < length; at++) {
    if (spaceAt(at)) continue;
    const start = at;
    while (at < length && (parts.length === most || !spaceAt(at))) at++;
    add(parts, fromRight ? text.slice(length - at, length - start) : text.slice(start, at));
  }
  return fromRight ? parts.reverse() : parts;
}

export function splitLines(text: string, keepEnds = false): string[] {
  crawl(text.length);
  const lines: string[] = [];
  let start = 0;
  for (const { index, 0: ending } of text.matchAll(LINE_BREAK)) {
    add(lines, text.slice(start, keepEnds ? index + ending.length : index));
    start = index + ending.length;
  }
  if (start < text.length) add(lines, text.slice(start));
  return lines;
}

export function join(parts: readonly string[], separator: string): string {
  step(parts.length / 4);
  reserveString(parts.reduce((sum, part) => sum + part.length, separator.length * Math.max(0, parts.length - 1)));
  return parts.join(separator);
}

export function replace(text: string, old: string, replacement: string, most = -1): string {
  const out = new Writer();
  let start = 0;
  if (old === '') {
    for (let done = 0; done !== most && start <= text.length; done++) {
      step();
      const width = (text.codePointAt(start) ?? 0) > 0xffff ? 2 : 1;
      out.write(replacement + text.slice(start, (start += width)));
    }
  } else {
    chargeSearch(text, old);
    for (let done = 0, at; done !== most && (at = text.indexOf(old, start)) !== -1; done++) {
      step(0.5);
      out.write(text.slice(start, at) + replacement);
      start = at + old.length;
    }
  }
  out.write(text.slice(start));
  return out.text;
}

/** Replaces each match of a global pattern. Unlike `String.replace`, it can be stopped before finding them all. */
export function rewrite(text: string, pattern: RegExp, replacement: (match: RegExpExecArray) => string): string {
  crawl(text.length / 2);
  const out = new Writer();
  let start = 0;
  for (;;) {
    pattern.lastIndex = start;
    const match = pattern.exec(text);
    if (!match) break;
    step(2);
    out.write(text.slice(start, match.index) + replacement(match));
    start = match.index + match[0].length;
  }
  out.write(text.slice(start));
  return out.text;
}

export function repeat(text: string, times: number): string {
  if (times <= 0 || text === '') return '';
  reserveString(text.length * times);
  return text.repeat(times);
}

export function pad(text: string, width: number, fill: string, align: '<' | '>' | '^'): string {
  const missing = Math.max(0, width - lengthOf(text));
  if (missing === 0) return text;
  const left = align === '<' ? 0 : align === '>' ? missing : Math.floor(missing / 2);
  return made(repeat(fill, left) + text + repeat(fill, missing - left));
}

export function upper(text: string): string {
  crawl(text.length);
  return made(text.toUpperCase());
}

export function lower(text: string): string {
  crawl(text.length);
  return made(text.toLowerCase());
}

export function capitalize(text: string): string {
  const [first = ''] = text;
  const [head = '', ...rest] = first.toUpperCase();
  return head + rest.join('').toLowerCase() + lower(text).slice(first.toLowerCase().length);
}
