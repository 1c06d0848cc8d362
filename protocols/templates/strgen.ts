// Random strings from StringGenerator patterns: `[\w]{12}`, `(red|blue)-[1-9]`, `[\u]&[\c]{4}&[\p]`.

import { nested, reserveString, step } from './budget.js';
import { fail } from './errors.js';
import { join } from './values/text.js';
import type { World } from './values/value.js';

type Span = readonly [first: number, count: number];
type Pattern =
  | { kind: 'text'; text: string }
  | { kind: 'set'; spans: Span[]; least: number; most: number }
  | { kind: 'sequence' | '|' | '&'; parts: Pattern[] };

const spanOf = (a: string, b = a): Span => {
  const [from, to] = [a.codePointAt(0)!, b.codePointAt(0)!];
  return [Math.min(from, to), Math.abs(to - from) + 1];
};

const PUNCTUATION = '!/:@[`{~';
const WHITESPACE = '\t\r  ';
/** Each code's ranges, as pairs of first and last character. */
const CODES: Readonly<Record<string, string>> = {
  d: '09',
  l: 'azAZ',
  c: 'az',
  u: 'AZ',
  U: 'AZ',
  w: 'azAZ09__',
  h: '09afAF',
  o: '07',
  p: PUNCTUATION,
  s: WHITESPACE,
  W: WHITESPACE + PUNCTUATION,
  r: '\t\r ~',
};
const SPECIAL = '[]{}()|&$';

const invalid = (why: string): never => fail(`the strgen pattern ${why}`);

class Reader {
  private at = 0;

  constructor(private readonly characters: string[]) {}

  sequence(closer?: ')'): Pattern {
    const parts: Pattern[] = [];
    while (this.peek() !== closer) {
      let part = this.operand();
      for (let operator = this.peek(); operator === '|' || operator === '&'; operator = this.peek()) {
        const operands = [part];
        while (this.skip(operator)) operands.push(this.operand());
        part = { kind: operator, parts: operands };
      }
      parts.push(part);
    }
    this.at++;
    return { kind: 'sequence', parts };
  }

  private peek(ahead = 0): string | undefined {
    return this.characters[this.at + ahead];
  }

  private skip(character: string): boolean {
    if (this.peek() !== character) return false;
    this.at++;
    return true;
  }

  private plain(): string {
    const escaped = this.skip('\\');
    const character = this.characters[this.at++] ?? invalid('ends too early');
    return escaped || !SPECIAL.includes(character) ? character : invalid('has a special character with no backslash');
  }

  private operand(): Pattern {
    if (this.skip('(')) return nested(() => this.sequence(')'));
    if (this.skip('[')) return this.set();
    let text = this.plain();
    while (!SPECIAL.includes(this.peek() ?? '')) text += this.plain();
    return { kind: 'text', text };
  }

  private set(): Pattern {
    const spans: Span[] = [];
    while (!this.skip(']')) {
      const code = this.peek() === '\\' ? CODES[this.peek(1) ?? ''] : undefined;
      if (code) {
        for (let i = 0; i < code.length; i += 2) spans.push(spanOf(code[i]!, code[i + 1]));
        this.at += 2;
      } else {
        const first = this.plain();
        spans.push(spanOf(first, this.peek(1) !== ']' && this.skip('-') ? this.plain() : first));
      }
    }
    if (spans.length === 0) invalid('has an empty set');
    if (!this.skip('{')) return { kind: 'set', spans, least: 1, most: 1 };
    let count = '';
    while (!this.skip('}')) count += this.plain();
    const [, least, most] = /^(?:(\d*)[:-])?(\d+)$/.exec(count) ?? invalid('has a count that is not {n} or {min:max}');
    if (Number(least) > Number(most)) invalid('has a count whose minimum is above its maximum');
    return { kind: 'set', spans, least: Number(least ?? most), most: Number(most) };
  }
}

type Chance = Pick<World, 'below'>;

function draw(pattern: Pattern, chance: Chance): string {
  step();
  if (pattern.kind === 'text') return pattern.text;
  if (pattern.kind === 'set') {
    const { spans, least, most } = pattern;
    reserveString(most);
    const size = spans.reduce((sum, [, count]) => sum + count, 0);
    let text = '';
    for (let left = least + chance.below(most - least + 1); left > 0; left--) {
      step(spans.length / 16);
      let index = chance.below(size);
      let i = 0;
      for (; index >= spans[i]![1]; i++) index -= spans[i]![1];
      text += String.fromCodePoint(spans[i]![0] + index);
    }
    return text;
  }
  const parts = pattern.kind === '|' ? [pattern.parts[chance.below(pattern.parts.length)]!] : pattern.parts;
  const text = join(
    nested(() => parts.map((part) => draw(part, chance))),
    '',
  );
  if (pattern.kind !== '&') return text;
  const characters = Array.from(text);
  for (let i = characters.length - 1; i > 0; i--) {
    const j = chance.below(i + 1);
    [characters[i], characters[j]] = [characters[j]!, characters[i]!];
  }
  return characters.join('');
}

export function generate(pattern: string, chance: Chance): string {
  step(pattern.length);
  return draw(new Reader(Array.from(pattern)).sequence(), chance);
}
