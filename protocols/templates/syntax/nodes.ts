// The syntax tree. `at` is an offset into the source after its line endings were normalised.

import type { Comparison } from '../values/compare.js';
import type { Operator } from '../values/numbers.js';

export interface Arguments {
  positional: Expression[];
  named: [name: string, value: Expression][];
  /** `*list`. */
  spread?: Expression;
  /** `**map`. */
  spreadNamed?: Expression;
}

/** A filter or test with its arguments. */
export interface Application {
  at: number;
  name: string;
  args: Arguments;
}

export type Expression = { at: number } & (
  | { kind: 'literal'; value: null | boolean | bigint | number | string }
  | { kind: 'name'; name: string }
  | { kind: 'list' | 'tuple' | 'concat'; items: Expression[] }
  | { kind: 'map'; entries: [key: Expression, value: Expression][] }
  | { kind: 'attribute'; subject: Expression; name: string }
  | { kind: 'item'; subject: Expression; key: Expression }
  | { kind: 'slice'; subject: Expression; bounds: Expression[] }
  | { kind: 'call'; subject: Expression; args: Arguments }
  | ({ kind: 'filter' | 'test'; subject: Expression } & Application)
  | { kind: 'not' | '+' | '-'; subject: Expression }
  | { kind: 'and' | 'or'; left: Expression; right: Expression }
  | { kind: 'arithmetic'; operator: Operator; left: Expression; right: Expression }
  | { kind: 'compare'; first: Expression; rest: [operator: Comparison, operand: Expression][] }
  | { kind: 'conditional'; test: Expression; then: Expression; otherwise?: Expression }
);

export type Target =
  | { kind: 'name'; name: string }
  | { kind: 'unpack'; targets: Target[] }
  | { kind: 'attribute'; namespace: string; name: string };

export interface Loop {
  kind: 'for';
  target: Target;
  items: Expression;
  filter?: Expression;
  body: Statement[];
  otherwise: Statement[];
}

export interface Macro {
  kind: 'macro';
  name: string;
  parameters: [name: string, fallback?: Expression][];
  body: Statement[];
  /** Whether the body mentions `varargs` or `kwargs`, which is what lets it take extra arguments. */
  takes: { varargs: boolean; kwargs: boolean };
}

export type Statement = { at: number } & (
  | { kind: 'text'; text: string }
  | { kind: 'print'; value: Expression }
  | { kind: 'if'; branches: [test: Expression, body: Statement[]][]; otherwise: Statement[] }
  | { kind: 'set'; target: Target; value: Expression }
  /** A `set` block if it has a target, otherwise a `filter` block. */
  | { kind: 'capture'; target?: Target; filters: Application[]; body: Statement[] }
  | { kind: 'with'; bindings: [target: Target, value: Expression][]; body: Statement[] }
  | Loop
  | Macro
);

/** A filter or test that the source names. Inside a conditional, an unknown one fails only if it is reached. */
export interface Mention {
  kind: 'filter' | 'test';
  name: string;
  at: number;
  conditional: boolean;
}
