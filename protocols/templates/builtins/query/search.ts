// Evaluates JMESPath over template values, within the budget.

import { nested, reserveList, step } from '../../budget.js';
import { fail } from '../../errors.js';
import { applySign, calculate } from '../../values/arithmetic.js';
import { COMPARISONS, type Comparison } from '../../values/compare.js';
import { readJson } from '../../values/json.js';
import type { Operator } from '../../values/numbers.js';
import { sliceList, sliceText } from '../../values/sequences.js';
import { Dict, isTrue, Undefined, type Value } from '../../values/value.js';
import { callFunction, isNumber, same } from './functions.js';
import { parseQuery, type Query } from './parse.js';

interface Scope {
  root: Value;
  literal(index: number): Value;
  variable(name: string): Value;
}

const ORDERINGS: Readonly<Record<string, Comparison>> = { LT: '<', LTE: '<=', GT: '>', GTE: '>=' };
const OPERATORS: Readonly<Record<string, Operator>> = {
  Plus: '+',
  Minus: '-',
  Star: '*',
  Multiply: '*',
  Divide: '/',
  Div: '//',
  Modulo: '%',
};

export function search(root: Value, query: string): Value {
  const parsed = parseQuery(query);
  const literals: Value[] = [];
  return visit(parsed.root, root, {
    root,
    literal: (index) => (literals[index] ??= readJson(parsed.literals[index]!)!),
    variable: () => fail('the query uses a variable that no let has bound'),
  });
}

/** Unlike in templates, zero is true. */
const holds = (value: Value): boolean => isNumber(value) || isTrue(value);

function visit(node: Query, value: Value, scope: Scope): Value {
  step();
  return nested(() => evaluate(node, value, scope));
}

function evaluate(node: Query, value: Value, scope: Scope): Value {
  const of = (child: Query): Value => visit(child, value, scope);
  switch (node.type) {
    case 'Identity':
    case 'Current':
      return value;
    case 'Root':
      return scope.root;
    case 'Literal':
      return scope.literal(node.value);
    case 'Variable':
      return scope.variable(node.name);
    case 'Field':
      return mapIn(value)?.get(node.name) ?? null;
    case 'Index':
      return Array.isArray(value) ? (value.at(node.value) ?? null) : null;
    case 'Slice': {
      const bounds = [node.start ?? undefined, node.stop ?? undefined, node.step ?? undefined] as const;
      if (typeof value === 'string') return sliceText(value, bounds);
      return Array.isArray(value) ? sliceList(value, bounds) : null;
    }
    case 'Subexpression': {
      const left = of(node.left);
      return left === null ? null : visit(node.right, left, scope);
    }
    case 'IndexExpression':
    case 'Pipe':
      return visit(node.right, of(node.left), scope);
    case 'Projection': {
      const left = of(node.left);
      const sliced = node.left.type === 'IndexExpression' && node.left.right.type === 'Slice';
      return sliced && typeof left === 'string' ? visit(node.right, left, scope) : project(left, node.right, scope);
    }
    case 'ValueProjection':
      return project(mapIn(of(node.left))?.values() ?? null, node.right, scope);
    case 'FilterProjection': {
      const left = of(node.left);
      if (!Array.isArray(left)) return null;
      const kept = left.filter((item) => holds(visit(node.condition, item, scope)));
      return project(kept, node.right, scope);
    }
    case 'Flatten':
      return flatten(of(node.child));
    case 'NotExpression':
      return !holds(of(node.child));
    case 'OrExpression':
    case 'AndExpression': {
      const left = of(node.left);
      return holds(left) === (node.type === 'OrExpression') ? left : of(node.right);
    }
    case 'Ternary':
      return of(holds(of(node.condition)) ? node.trueExpr : node.falseExpr);
    case 'Comparator':
      return compare(node.name, of(node.left), of(node.right));
    case 'Arithmetic':
      return calculate(OPERATORS[node.operator]!, of(node.left), of(node.right));
    case 'Unary':
      return applySign(node.operator === 'Minus' ? '-' : '+', of(node.operand));
    case 'MultiSelectList':
      return node.children.map(of);
    case 'MultiSelectHash':
      return Dict.of(node.children.map((child) => [child.name, of(child.value)]));
    case 'Function':
      return callFunction(
        node.name,
        node.children.map((child) =>
          child.type === 'ExpressionReference' ? (item: Value) => visit(child.child, item, scope) : of(child),
        ),
      );
    case 'LetExpression': {
      const bound = new Map<string, Value>();
      for (const binding of node.bindings) {
        if (binding.type !== 'Binding') return fail('the query is not valid JMESPath');
        bound.set(binding.variable, of(binding.reference));
      }
      const variable = (name: string): Value => {
        step(0.25);
        return bound.has(name) ? bound.get(name)! : scope.variable(name);
      };
      return visit(node.expression, value, { ...scope, variable });
    }
    case 'ExpressionReference':
    case 'Binding':
      return fail('the query is not valid JMESPath');
  }
}

function mapIn(value: Value): Dict | undefined {
  if (value instanceof Undefined) value.fail();
  return value instanceof Dict ? value : undefined;
}

function project(items: Value, right: Query, scope: Scope): Value {
  return Array.isArray(items) ? items.map((item) => visit(right, item, scope)).filter((item) => item !== null) : null;
}

function flatten(items: Value): Value {
  if (!Array.isArray(items)) return null;

  step(items.length / 2);
  reserveList(items.reduce<number>((sum, item) => sum + (Array.isArray(item) ? item.length : 1), 0));
  return items.flat();
}

function compare(name: string, left: Value, right: Value): Value {
  const ordering = ORDERINGS[name];
  if (!ordering) return same(left, right) === (name === 'EQ');
  const orderable = [left, right].every((side) => isNumber(side) || typeof side === 'string');
  return orderable ? COMPARISONS[ordering](left, right) : null;
}
