// Recursive descent over Jinja's expression grammar, loosest binding first.

import { fail, quoted } from '../errors.js';
import type { Comparison } from '../values/compare.js';
import { readInt, type Operator } from '../values/numbers.js';
import type { Cursor } from './cursor.js';
import type { Application, Arguments, Expression, Mention } from './nodes.js';

/** Each link of `a + b + c` or `a.b.c` deepens the tree, but by less than a bracket deepens the parser. */
const LINK = 0.125;

export const CONSTANTS = new Map<string, boolean | null>(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null }),
);

/** An expression, or several with commas between them, which make a tuple. */
export function parseTuple(cursor: Cursor, parse = parseExpression): Expression {
  const { at } = cursor.token;
  const first = parse(cursor);
  if (!cursor.is(',')) return first;
  const items = [first];
  const ended = (): boolean => cursor.token.type === 'end' || [')', '}}', '%}'].some((end) => cursor.is(end));
  while (cursor.skip(',') && !ended()) items.push(parse(cursor));
  return { kind: 'tuple', at, items };
}

export function parseExpression(cursor: Cursor): Expression {
  return cursor.nested(() => parseConditional(cursor));
}

function parseConditional(cursor: Cursor): Expression {
  const mentioned = cursor.mentions.length;
  let node = parseOr(cursor);
  for (let { at } = cursor.token; cursor.skip('if'); at = cursor.token.at) {
    cursor.deepen(2 * LINK);
    const test = parseOr(cursor);
    const otherwise = cursor.skip('else') ? parseConditional(cursor) : undefined;
    node = { kind: 'conditional', at, test, then: node, otherwise };
    cursor.markConditional(mentioned);
  }
  return node;
}

type Parse = (cursor: Cursor) => Expression;

function leftAssociative(operators: readonly (Operator | 'and' | 'or')[], operand: Parse): Parse {
  return (cursor) => {
    const { depth } = cursor;
    let left = operand(cursor);
    for (;;) {
      const { at } = cursor.token;
      const operator = operators.find((each) => cursor.skip(each));
      if (!operator) break;
      cursor.deepen(LINK);
      const right = operand(cursor);
      left =
        operator === 'and' || operator === 'or'
          ? { kind: operator, at, left, right }
          : { kind: 'arithmetic', at, operator, left, right };
    }
    cursor.depth = depth;
    return left;
  };
}

const parseProduct = leftAssociative(['*', '/', '//', '%'], leftAssociative(['**'], parseFiltered));
const parseSum = leftAssociative(['+', '-'], parseConcatenation);
/** Any expression but an inline conditional. */
export const parseOr = leftAssociative(['or'], leftAssociative(['and'], parseNot));

function parseNot(cursor: Cursor): Expression {
  const { at } = cursor.token;
  if (cursor.skip('not')) return { kind: 'not', at, subject: cursor.nested(() => parseNot(cursor)) };
  const first = parseSum(cursor);
  const operatorAt = cursor.token.at;
  const rest: [Comparison, Expression][] = [];
  for (let operator = comparison(cursor); operator; operator = comparison(cursor))
    rest.push([operator, parseSum(cursor)]);
  return rest.length > 0 ? { kind: 'compare', at: operatorAt, first, rest } : first;
}

const COMPARISONS = ['==', '!=', '<', '<=', '>', '>=', 'in'] as const;

function comparison(cursor: Cursor): Comparison | undefined {
  if (cursor.is('in', 1) && cursor.skip('not') && cursor.skip('in')) return 'not in';
  return COMPARISONS.find((operator) => cursor.skip(operator));
}

function parseConcatenation(cursor: Cursor): Expression {
  const items = [parseProduct(cursor)];
  const { at } = cursor.token;
  while (cursor.skip('~')) items.push(parseProduct(cursor));
  return items.length === 1 ? items[0]! : { kind: 'concat', at, items };
}

function parseFiltered(cursor: Cursor): Expression {
  const { depth } = cursor;
  let subject = parseSigned(cursor);
  for (let { at } = cursor.token; ; at = cursor.token.at) {
    if (cursor.skip('|')) subject = { kind: 'filter', subject, ...parseFilter(cursor) };
    else if (cursor.skip('is')) subject = parseTest(cursor, subject);
    else if (cursor.is('(')) subject = { kind: 'call', at, subject, args: parseArguments(cursor) };
    else break;
    cursor.deepen(LINK);
  }
  cursor.depth = depth;
  return subject;
}

function mention(cursor: Cursor, kind: Mention['kind']): { name: string; at: number } {
  const { at } = cursor.token;
  let name = cursor.name();
  while (cursor.skip('.')) name += `.${cursor.name()}`;
  cursor.mentions.push({ kind, name, at, conditional: false });
  return { name, at };
}

export function parseFilter(cursor: Cursor): Application {
  return { ...mention(cursor, 'filter'), args: parseArguments(cursor) };
}

function parseTest(cursor: Cursor, subject: Expression): Expression {
  const negated = cursor.skip('not');
  const { name, at } = mention(cursor, 'test');
  const { type } = cursor.token;
  const startsValue = (type !== 'symbol' && type !== 'end') || cursor.is('[') || cursor.is('{');
  if (cursor.is('is')) fail("tests cannot be chained with 'is'", cursor.token.at);
  const args =
    startsValue && !['else', 'or', 'and'].some((word) => cursor.is(word))
      ? { positional: [parsePostfix(cursor, parsePrimary(cursor))], named: [] }
      : parseArguments(cursor);
  const test: Expression = { kind: 'test', at, name, subject, args };
  return negated ? { kind: 'not', at, subject: test } : test;
}

function parseSigned(cursor: Cursor): Expression {
  const { at } = cursor.token;
  const sign = cursor.skip('-') ? '-' : cursor.skip('+') ? '+' : undefined;
  if (sign) return { kind: sign, at, subject: cursor.nested(() => parseSigned(cursor)) };
  return parsePostfix(cursor, parsePrimary(cursor));
}

function parsePrimary(cursor: Cursor): Expression {
  const { type, text, at } = cursor.token;
  if (cursor.skip('[')) return { kind: 'list', at, items: cursor.list(']', () => parseExpression(cursor)) };
  if (cursor.skip('{')) return { kind: 'map', at, entries: cursor.list('}', () => parseEntry(cursor)) };
  if (cursor.skip('(')) {
    const inner: Expression = cursor.is(')') ? { kind: 'tuple', at, items: [] } : parseTuple(cursor);
    cursor.expect(')');
    return inner;
  }
  if (type === 'symbol' || type === 'end') cursor.unexpected('an expression');
  cursor.next();
  if (type === 'int') return { kind: 'literal', at, value: readInt(text, 0)! };
  if (type === 'float') return { kind: 'literal', at, value: Number(text.replaceAll('_', '')) };
  if (type === 'string') {
    let value = text;
    while (cursor.token.type === 'string') value += cursor.next().text;
    return { kind: 'literal', at, value };
  }
  if (text === 'varargs' || text === 'kwargs') cursor.lastSeen[text] = at;
  const constant = CONSTANTS.get(text);
  return constant === undefined ? { kind: 'name', at, name: text } : { kind: 'literal', at, value: constant };
}

function parseEntry(cursor: Cursor): [Expression, Expression] {
  const key = parseExpression(cursor);
  cursor.expect(':');
  return [key, parseExpression(cursor)];
}

function parsePostfix(cursor: Cursor, primary: Expression): Expression {
  let subject = primary;
  for (let { at } = cursor.token; ; at = cursor.token.at) {
    if (cursor.skip('[')) subject = parseSubscript(cursor, subject, at);
    else if (cursor.is('(')) subject = { kind: 'call', at, subject, args: parseArguments(cursor) };
    else if (!cursor.skip('.')) return subject;
    else if (cursor.token.type === 'int') subject = { kind: 'item', at, subject, key: parsePrimary(cursor) };
    else subject = { kind: 'attribute', at, subject, name: cursor.name() };
    cursor.deepen(LINK);
  }
}

function parseSubscript(cursor: Cursor, subject: Expression, at: number): Expression {
  const bound = (): Expression =>
    cursor.is(':') || cursor.is(']') ? { kind: 'literal', at, value: null } : parseExpression(cursor);
  const parts = [bound()];
  const slicing = cursor.is(':');
  if (slicing) while (parts.length < 3 && cursor.skip(':')) parts.push(bound());
  else while (cursor.skip(',')) parts.push(parseExpression(cursor));
  cursor.expect(']');
  if (slicing) return { kind: 'slice', at, subject, bounds: parts };
  return { kind: 'item', at, subject, key: parts.length === 1 ? parts[0]! : { kind: 'tuple', at, items: parts } };
}

/** The arguments in parentheses, or none if no parenthesis follows. */
function parseArguments(cursor: Cursor): Arguments {
  const args: Arguments = { positional: [], named: [] };
  if (!cursor.skip('(')) return args;
  const names = new Set<string>();
  cursor.list(')', () => {
    const { at, type } = cursor.token;
    if (args.spreadNamed) fail("no argument can follow '**'", at);
    if (cursor.skip('**')) args.spreadNamed = parseExpression(cursor);
    else if (!args.spread && cursor.skip('*')) args.spread = parseExpression(cursor);
    else if (type === 'name' && cursor.is('=', 1)) {
      const name = cursor.name();
      if (names.size === names.add(name).size) fail(`the argument ${quoted(name)} is given twice`, at);
      cursor.expect('=');
      args.named.push([name, parseExpression(cursor)]);
    } else if (args.spread || names.size > 0) fail('a positional argument follows a named or spread one', at);
    else args.positional.push(parseExpression(cursor));
  });
  return args;
}
