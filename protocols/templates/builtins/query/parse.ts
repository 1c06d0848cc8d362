// JMESPath syntax comes from the Community library, which is loaded on first use. Its interpreter is not used: it
// cannot tell an int from a float, does not order strings and counts no steps.

import { createRequire } from 'node:module';
import type * as Library from '@jmespath-community/jmespath';
import { step } from '../../budget.js';
import { SourceCache } from '../../cache.js';
import { fail } from '../../errors.js';

type Binary = 'Subexpression' | 'IndexExpression' | 'Pipe' | 'Projection' | 'ValueProjection';

/** The library's syntax tree, which it does not export. */
export type Query =
  | { type: 'Identity' | 'Current' | 'Root' }
  | { type: 'Field' | 'Variable'; name: string }
  | { type: 'Literal' | 'Index'; value: number }
  | { type: 'Slice'; start: number | null; stop: number | null; step: number | null }
  | { type: 'Flatten' | 'NotExpression' | 'ExpressionReference'; child: Query }
  | { type: Binary | 'OrExpression' | 'AndExpression'; left: Query; right: Query }
  | { type: 'FilterProjection'; left: Query; right: Query; condition: Query }
  | { type: 'Comparator'; name: string; left: Query; right: Query }
  | { type: 'Arithmetic'; operator: string; left: Query; right: Query }
  | { type: 'Unary'; operator: string; operand: Query }
  | { type: 'Ternary'; condition: Query; trueExpr: Query; falseExpr: Query }
  | { type: 'MultiSelectList'; children: Query[] }
  | { type: 'MultiSelectHash'; children: { name: string; value: Query }[] }
  | { type: 'Function'; name: string; children: Query[] }
  | { type: 'LetExpression'; bindings: Query[]; expression: Query }
  | { type: 'Binding'; variable: string; reference: Query };

export interface ParsedQuery {
  root: Query;
  /** JSON texts. A `Literal` node holds an index into them, as the library would read `1.0` as `1`. */
  literals: string[];
}

const QUOTED = /"(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\[^])*'|`(?:[^`\\]|\\[^])*`|["'`]/g;

const cache = new SourceCache<ParsedQuery>(1024, 1 << 17);
let library: typeof Library | undefined;

export function parseQuery(query: string): ParsedQuery {
  step(2 * query.length);
  return cache.get(query, parse);
}

function jsonOf(literal: string): string {
  const body = literal.slice(1, -1);
  if (literal.startsWith("'")) return JSON.stringify(body.replace(/\\(['\\])/g, '$1'));
  const json = body.replaceAll('\\`', '`');
  JSON.parse(json);
  return json;
}

function parse(query: string): ParsedQuery {
  library ??= createRequire(import.meta.url)('@jmespath-community/jmespath') as typeof Library;
  const literals: string[] = [];
  try {
    let numbered = '';
    let done = 0;
    // One match at a time: after an unclosed quote, finding all the others would take quadratic time.
    for (const { 0: quoted, index } of query.matchAll(QUOTED)) {
      if (quoted.length === 1) throw new SyntaxError('unclosed quote');
      if (quoted.startsWith('"')) continue;
      numbered += `${query.slice(done, index)}\`${literals.push(jsonOf(quoted)) - 1}\``;
      done = index + quoted.length;
    }
    return { root: library.compile(numbered + query.slice(done)) as Query, literals };
  } catch {
    // The library's message quotes the query, which may have been assembled from data.
    return fail('the query is not valid JMESPath');
  }
}
