import { type Limits, checkDepth, checkString, withBudget } from '../budget.js';
import { FILTERS } from '../builtins/filters.js';
import { TESTS } from '../builtins/tests.js';
import { SourceCache } from '../cache.js';
import { asFault, fail, quoted } from '../errors.js';
import { Cursor } from './cursor.js';
import { parseTuple } from './expressions.js';
import { normalise, tokenize } from './lexer.js';
import type { Expression, Mention, Statement } from './nodes.js';
import { parseBody } from './statements.js';

export interface Parsed<Root> {
  root: Root;
  /** The filters and tests that do not exist. */
  unknown: Mention[];
  depth: number;
}

function parseWith<Root>(source: string, bare: boolean, limits: Limits, read: (cursor: Cursor) => Root): Parsed<Root> {
  return withBudget(limits, () => {
    checkString(source.length);
    const cursor = new Cursor(tokenize(normalise(source), bare));
    try {
      const root = read(cursor);
      const unknown = cursor.mentions.filter(({ kind, name }) => !(kind === 'filter' ? FILTERS : TESTS).has(name));
      return { root, unknown, depth: cursor.deepest };
    } catch (error) {
      throw asFault(error, cursor.token.at);
    }
  });
}

export function parseTemplate(source: string, limits: Limits): Parsed<Statement[]> {
  return parseWith(source, false, limits, parseBody);
}

/** A condition is parsed by itself rather than pasted into a template, so it cannot close the tag around it. */
export function parseCondition(source: string, limits: Limits): Parsed<Expression> {
  return parseWith(source, true, limits, (cursor) => {
    const root: Expression = cursor.token.type === 'end' ? { kind: 'tuple', at: 0, items: [] } : parseTuple(cursor);
    return cursor.token.type === 'end' ? root : cursor.unexpected('the end of the condition');
  });
}

export function failUnknown({ kind, name, at }: Omit<Mention, 'conditional'>): never {
  return fail(`there is no ${kind} named ${quoted(name)}`, at);
}

function compiler<Root>(
  parse: (source: string, limits: Limits) => Parsed<Root>,
  cache: SourceCache<Parsed<Root>>,
): (source: string, limits: Limits) => Root {
  return (source, limits) => {
    checkString(source.length);
    const { root, unknown, depth } = cache.get(source, (text) => parse(text, limits));
    checkDepth(depth);
    for (const mention of unknown) if (!mention.conditional) failUnknown(mention);
    return root;
  };
}

/** These parse through a cache, and refuse a filter or test that is certain to be missed. */
export const compileTemplate = compiler(parseTemplate, new SourceCache());
export const compileCondition = compiler(parseCondition, new SourceCache(1024, 1 << 17));
