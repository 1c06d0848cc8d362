import { fail, quoted } from '../errors.js';
import type { Cursor } from './cursor.js';
import { CONSTANTS, parseExpression, parseFilter, parseOr, parseTuple } from './expressions.js';
import type { Application, Expression, Macro, Statement, Target } from './nodes.js';

/** Statements up to one of the named tags, whose name is left to be read. With none named, up to the end. */
export function parseBody(cursor: Cursor, ...until: string[]): Statement[] {
  const body: Statement[] = [];
  for (;;) {
    const { type, text, at } = cursor.token;
    if (type === 'end') return until.length === 0 ? body : cursor.unexpected(`'${until.at(-1)}'`);
    cursor.next();
    if (type === 'text') body.push({ kind: 'text', at, text });
    else if (text === '{{') {
      body.push({ kind: 'print', at: cursor.token.at, value: parseTuple(cursor) });
      cursor.expect('}}');
    } else if (until.some((name) => cursor.is(name))) return body;
    else {
      body.push(cursor.nested(() => parseTag(cursor)));
      cursor.expect('%}');
    }
  }
}

/** Ends the current tag and reads what it encloses. */
function parseBlock(cursor: Cursor, ...until: string[]): Statement[] {
  cursor.skip(':');
  cursor.expect('%}');
  return parseBody(cursor, ...until);
}

function parseBlockTo(cursor: Cursor, end: string): Statement[] {
  const body = parseBlock(cursor, end);
  cursor.next();
  return body;
}

function parseElse(cursor: Cursor, end: string): Statement[] {
  return cursor.next().text === 'else' ? parseBlockTo(cursor, end) : [];
}

function parseTag(cursor: Cursor): Statement {
  const { at } = cursor.token;
  const name = cursor.name();
  switch (name) {
    case 'if':
      return parseIf(cursor, at);
    case 'for':
      return parseFor(cursor, at);
    case 'set':
      return parseSet(cursor, at);
    case 'with':
      return parseWith(cursor, at);
    case 'macro':
      return { at, ...parseMacro(cursor) };
    case 'filter': {
      const filters = [parseFilter(cursor), ...parseFilters(cursor)];
      return { kind: 'capture', at, filters, body: parseBlockTo(cursor, 'endfilter') };
    }
    default:
      return fail(`the tag ${quoted(name)} is unknown or out of place`, at);
  }
}

function parseIf(cursor: Cursor, at: number): Statement {
  const mentioned = cursor.mentions.length;
  const branches: [Expression, Statement[]][] = [];
  do branches.push([parseTuple(cursor, parseOr), parseBlock(cursor, 'elif', 'else', 'endif')]);
  while (cursor.skip('elif'));
  const otherwise = parseElse(cursor, 'endif');
  cursor.markConditional(mentioned);
  return { kind: 'if', at, branches, otherwise };
}

function parseFor(cursor: Cursor, at: number): Statement {
  const target = parseTarget(cursor);
  if (namesIn(target).includes('loop')) fail("a loop cannot assign to 'loop'", at);
  cursor.expect('in');
  const items = parseTuple(cursor, parseOr);
  const filter = cursor.skip('if') ? parseExpression(cursor) : undefined;
  const body = parseBlock(cursor, 'else', 'endfor');
  return { kind: 'for', at, target, items, filter, body, otherwise: parseElse(cursor, 'endfor') };
}

function parseSet(cursor: Cursor, at: number): Statement {
  const target = parseTarget(cursor, true);
  if (cursor.skip('=')) return { kind: 'set', at, target, value: parseTuple(cursor) };
  return { kind: 'capture', at, target, filters: parseFilters(cursor), body: parseBlockTo(cursor, 'endset') };
}

function parseFilters(cursor: Cursor): Application[] {
  const filters: Application[] = [];
  while (cursor.skip('|')) filters.push(parseFilter(cursor));
  return filters;
}

function parseWith(cursor: Cursor, at: number): Statement {
  const bindings: [Target, Expression][] = [];
  while (!cursor.is('%}')) {
    if (bindings.length > 0) cursor.expect(',');
    const target = parseTarget(cursor);
    cursor.expect('=');
    bindings.push([target, parseExpression(cursor)]);
  }
  return { kind: 'with', at, bindings, body: parseBlockTo(cursor, 'endwith') };
}

function parseMacro(cursor: Cursor): Macro {
  const { at } = cursor.token;
  const name = assignableName(cursor);
  cursor.expect('(');
  let defaulted = false;
  const parameters = cursor.list(')', (): Macro['parameters'][number] => {
    const parameter = assignableName(cursor);
    if (!cursor.skip('='))
      return defaulted ? cursor.unexpected('a default, as an earlier parameter has one') : [parameter];
    defaulted = true;
    return [parameter, parseExpression(cursor)];
  });
  const body = parseBlockTo(cursor, 'endmacro');
  const takes = { varargs: cursor.lastSeen.varargs > at, kwargs: cursor.lastSeen.kwargs > at };
  return { kind: 'macro', name, parameters, body, takes };
}

function assignableName(cursor: Cursor): string {
  return CONSTANTS.has(cursor.token.text) ? cursor.unexpected('a name to assign to') : cursor.name();
}

function parseTarget(cursor: Cursor, allowAttribute = false): Target {
  const one = (): Target => {
    if (cursor.skip('(')) {
      const inner = cursor.nested(() => parseTarget(cursor));
      cursor.expect(')');
      return inner;
    }
    const name = assignableName(cursor);
    if (allowAttribute && cursor.skip('.')) return { kind: 'attribute', namespace: name, name: cursor.name() };
    return { kind: 'name', name };
  };
  const targets = [one()];
  if (!cursor.is(',')) return targets[0]!;
  while (cursor.skip(',') && !cursor.is(')')) targets.push(one());
  return { kind: 'unpack', targets };
}

/** The names that a target binds. */
export function namesIn(target: Target): string[] {
  return target.kind === 'unpack' ? target.targets.flatMap(namesIn) : target.kind === 'name' ? [target.name] : [];
}
