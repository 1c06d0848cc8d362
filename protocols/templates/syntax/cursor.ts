import { checkDepth } from '../budget.js';
import { fail, quoted } from '../errors.js';
import type { Token } from './lexer.js';
import type { Mention } from './nodes.js';

/** The parser's place in the tokens, and what it has noticed on the way. */
export class Cursor {
  readonly mentions: Mention[] = [];
  /** Where each of the two names that give a macro extra arguments was last seen. */
  readonly lastSeen = { varargs: -1, kwargs: -1 };
  depth = 0;
  deepest = 0;
  private index = 0;

  constructor(private readonly tokens: readonly Token[]) {}

  get token(): Token {
    return this.tokens[this.index]!;
  }

  next(): Token {
    const { token } = this;
    if (token.type !== 'end') this.index++;
    return token;
  }

  /** Whether a token is this symbol or keyword. */
  is(text: string, ahead = 0): boolean {
    const token = this.tokens[this.index + ahead];
    return token?.text === text && (token.type === 'symbol' || token.type === 'name');
  }

  skip(text: string): boolean {
    if (!this.is(text)) return false;
    this.index++;
    return true;
  }

  expect(text: string): void {
    if (!this.skip(text)) this.unexpected(`'${text}'`);
  }

  name(): string {
    return this.token.type === 'name' ? this.next().text : this.unexpected('a name');
  }

  unexpected(expected: string): never {
    const { type, text, at } = this.token;
    const found = type === 'symbol' || type === 'name' ? quoted(text) : type === 'end' ? 'the end' : `a literal`;
    return fail(`expected ${expected}, found ${found}`, at);
  }

  deepen(levels: number): void {
    this.depth += levels;
    this.deepest = Math.max(this.deepest, this.depth);
    checkDepth(this.depth);
  }

  nested<T>(parse: () => T): T {
    const { depth } = this;
    this.deepen(1);
    const result = parse();
    this.depth = depth;
    return result;
  }

  /** Comma-separated items up to and including `closer`. A trailing comma is allowed. */
  list<T>(closer: string, parse: () => T): T[] {
    const items: T[] = [];
    while (!this.skip(closer)) {
      items.push(parse());
      if (!this.is(closer) && !this.skip(',')) this.unexpected(`',' or '${closer}'`);
    }
    return items;
  }

  /** Marks every mention from this index on as being inside a conditional. */
  markConditional(from: number): void {
    for (let i = from; i < this.mentions.length; i++) this.mentions[i]!.conditional = true;
  }
}
