import { crawl, step } from '../budget.js';
import { fail } from '../errors.js';
import { isSpace, rewrite } from '../values/text.js';

export interface Token {
  /** Tag delimiters count as symbols, without their whitespace marks. */
  type: 'text' | 'symbol' | 'name' | 'string' | 'int' | 'float' | 'end';
  text: string;
  at: number;
}

/** What lexing and parsing one token costs. */
export const STEPS_PER_TOKEN = 4;

/** Line endings become `\n`, and one at the very end is dropped. */
export function normalise(source: string): string {
  const text = source.includes('\r') ? source.split('\r\n').join('\n').split('\r').join('\n') : source;
  return text.endsWith('\n') ? text.slice(0, -1) : text;
}

const TAG_START = /\{[{%#][-+]?/g;
const RAW_START = /\s*raw\s*(-?)%\}/y;
const RAW_END = /\{%([-+]?)\s*endraw\s*([-+]?)%\}/g;
const TAG_ENDS = { '{{': /-?\}\}/y, '{%': /[-+]?%\}/y };
const STRING_STOPS = { "'": /['\\]/g, '"': /["\\]/g };
const WORDS = [
  ['name', /[\p{ID_Start}_]\p{ID_Continue}*/uy],
  ['symbol', /\*\*|\/\/|[=!<>]=|[-+*/%~[\](){}<>=.:|,]/y],
  ['float', /(?<!\.)\d+(?:_\d+)*(?:(?:\.\d+(?:_\d+)*)?e[+-]?\d+(?:_\d+)*|\.\d+(?:_\d+)*)/iy],
  ['int', /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy],
] as const;

class Lexer {
  readonly tokens: Token[] = [];
  private at = 0;

  constructor(private readonly source: string) {
    crawl(source.length / 4);
  }

  template(): void {
    for (let tag = this.find(TAG_START); tag; tag = this.find(TAG_START)) {
      const opener = tag[0].slice(0, 2);
      this.text(tag.index, tag[0].endsWith('-'));
      this.at = tag.index + tag[0].length;
      const raw = opener === '{%' && this.find(RAW_START);
      if (raw) this.raw(raw, tag.index);
      else if (opener === '{{' || opener === '{%') {
        this.add('symbol', opener, tag.index);
        if (!this.code(TAG_ENDS[opener])) fail(`a '${opener}' tag is never closed`, tag.index);
      } else {
        step(STEPS_PER_TOKEN);
        const end = this.source.indexOf('#}', this.at);
        if (end === -1) fail('a comment is never closed', tag.index);
        this.moveTo(end + 2, end > this.at && this.source[end - 1] === '-');
      }
    }
    this.text(this.source.length, false);
  }

  /** Reads up to the end of a tag, and says whether it came. */
  code(tagEnd?: RegExp): boolean {
    let braces = 0;
    for (this.moveTo(this.at, true); this.at < this.source.length; this.moveTo(this.at, true)) {
      const end = braces <= 0 && tagEnd && this.find(tagEnd);
      if (end) {
        this.add('symbol', end[0].slice(-2), this.at);
        this.moveTo(this.at + end[0].length, end[0].startsWith('-'));
        return true;
      }
      const first = this.source[this.at];
      if (first === "'" || first === '"') this.string(first);
      else this.word();
      braces += first === '{' ? 1 : first === '}' ? -1 : 0;
    }
    return false;
  }

  add(type: Token['type'], text: string, at: number): void {
    step(STEPS_PER_TOKEN);
    this.tokens.push({ type, text, at });
  }

  private find(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    return pattern.exec(this.source);
  }

  private moveTo(offset: number, skipSpace: boolean): void {
    this.at = offset;
    while (skipSpace && isSpace(this.source[this.at])) this.at++;
  }

  private text(until: number, trimEnd: boolean): void {
    let end = until;
    while (trimEnd && end > this.at && isSpace(this.source[end - 1])) end--;
    if (end > this.at) this.add('text', this.source.slice(this.at, end), this.at);
  }

  private raw(start: RegExpExecArray, tagAt: number): void {
    step(STEPS_PER_TOKEN);
    this.moveTo(this.at + start[0].length, start[1] === '-');
    const end = this.find(RAW_END) ?? fail("a 'raw' block is never closed", tagAt);
    this.text(end.index, end[1] === '-');
    this.moveTo(end.index + end[0].length, end[2] === '-');
  }

  private word(): void {
    for (const [type, pattern] of WORDS) {
      const match = this.find(pattern);
      if (!match) continue;
      this.add(type, match[0], this.at);
      this.at += match[0].length;
      return;
    }
    fail('unexpected character', this.at);
  }

  private string(mark: "'" | '"'): void {
    const start = this.at++;
    for (;;) {
      step();
      const stop = this.find(STRING_STOPS[mark]) ?? fail('a string is never closed', start);
      this.at = stop.index + (stop[0] === mark ? 1 : 2);
      if (stop[0] === mark) break;
    }
    this.add('string', unescape(this.source.slice(start + 1, this.at - 1), start), start);
  }
}

const ESCAPE = /\\(?:([0-7]{1,3})|(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})|([^]))/g;
const ESCAPED: Readonly<Record<string, string>> = {
  '\n': '',
  '\\': '\\',
  "'": "'",
  '"': '"',
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

function unescape(body: string, at: number): string {
  if (!body.includes('\\')) return body;
  return rewrite(body, ESCAPE, ([whole, octal, hex, other]) => {
    if (other === undefined) {
      const code = octal ? parseInt(octal, 8) : parseInt(hex!.slice(1), 16);
      if (code <= 0x10ffff) return String.fromCodePoint(code);
    } else if (!'xuUN'.includes(other)) return ESCAPED[other] ?? whole;
    return fail('a string has a malformed \\x, \\u, \\U or \\N escape', at);
  });
}

/** @param bare Whether the source is one expression with no tags around it. */
export function tokenize(source: string, bare: boolean): Token[] {
  const lexer = new Lexer(source);
  if (bare) lexer.code();
  else lexer.template();
  lexer.add('end', '', source.length);
  return lexer.tokens;
}
