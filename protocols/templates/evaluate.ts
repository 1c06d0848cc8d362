// Expressions.

import { reserveList, step, Writer } from './budget.js';
import { getAttribute, getItem, getSlice } from './builtins/access.js';
import { asString } from './builtins/define.js';
import { FILTERS } from './builtins/filters.js';
import { TESTS } from './builtins/tests.js';
import { TEXT_FILTERS } from './builtins/text-filters.js';
import { callTimestamp } from './builtins/time.js';
import { asFault, fail } from './errors.js';
import { MacroFunction, StringVar, textOf, truthOf, valueOf, type Operand, type Scope } from './scope.js';
import type { Application, Arguments, Expression } from './syntax/nodes.js';
import { failUnknown } from './syntax/parse.js';
import { applySign, calculate } from './values/arithmetic.js';
import { COMPARISONS } from './values/compare.js';
import { listOf } from './values/sequences.js';
import { Timestamp } from './values/time.js';
import {
  Callable,
  Dict,
  NO_NAMES,
  numeric,
  Sequence,
  Undefined,
  wrongType,
  type Named,
  type Value,
} from './values/value.js';

export function evaluate(node: Expression, scope: Scope): Operand {
  try {
    step();
    return operandOf(node, scope);
  } catch (error) {
    throw asFault(error, node.at);
  }
}

export const evaluateValue = (node: Expression, scope: Scope): Value => valueOf(evaluate(node, scope));

function operandOf(node: Expression, scope: Scope): Operand {
  switch (node.kind) {
    case 'literal':
      return node.value;
    case 'name':
      return orMissing(scope.get(node.name), node);
    case 'attribute':
      return orMissing(getAttribute(evaluateValue(node.subject, scope), node.name, scope.world), node);
    case 'item':
      return orMissing(getItem(evaluateValue(node.subject, scope), evaluateValue(node.key, scope), scope.world), node);
    case 'slice':
      return getSlice(evaluateValue(node.subject, scope), evaluateAll(node.bounds, scope));
    case 'list':
      return evaluateAll(node.items, scope);
    case 'tuple':
      return new Sequence(evaluateAll(node.items, scope));
    case 'map':
      return Dict.of(node.entries.map(([key, value]) => [evaluateValue(key, scope), evaluateValue(value, scope)]));
    case 'concat': {
      const out = new Writer();
      for (const item of node.items) out.write(textOf(evaluate(item, scope)));
      return out.text;
    }
    case 'call':
      return call(evaluateValue(node.subject, scope), node.args, scope);
    case 'filter':
      if (escapesMarkup(node)) return evaluate(node.subject, scope);
      return applyFilter(node, evaluate(node.subject, scope), scope);
    case 'test':
      return applyTest(node, evaluate(node.subject, scope), scope);
    case 'not':
      return !truthOf(evaluate(node.subject, scope));
    case '+':
    case '-':
      return applySign(node.kind, evaluateValue(node.subject, scope));
    case 'and':
    case 'or': {
      const left = evaluate(node.left, scope);
      return truthOf(left) === (node.kind === 'or') ? left : evaluate(node.right, scope);
    }
    case 'arithmetic':
      return calculate(node.operator, evaluateValue(node.left, scope), evaluateValue(node.right, scope));
    case 'compare': {
      let left = evaluateValue(node.first, scope);
      return node.rest.every(([operator, operand]) =>
        COMPARISONS[operator](left, (left = evaluateValue(operand, scope))),
      );
    }
    case 'conditional':
      if (truthOf(evaluate(node.test, scope))) return evaluate(node.then, scope);
      return node.otherwise ? evaluate(node.otherwise, scope) : NO_ELSE;
  }
}

/** Jinja leaves alone what was just escaped or marked safe. */
function escapesMarkup({ name, subject }: Application & { subject: Expression }): boolean {
  if ((name !== 'e' && name !== 'escape') || subject.kind !== 'filter') return false;
  return ['e', 'escape', 'safe', 'tojson'].includes(subject.name);
}

const NO_ELSE = new Undefined(() => '... if ...');

function orMissing(found: Operand | undefined, node: Expression): Operand {
  return found === undefined ? new Undefined(() => spell(node)) : found;
}

/** A path as the source spells it. A computed key is data, so it is left out. */
function spell(node: Expression): string {
  if (node.kind === 'name') return node.name;
  if (node.kind === 'attribute') return `${spell(node.subject)}.${node.name}`;
  if (node.kind !== 'item') return '(...)';
  const key = node.key.kind === 'literal' ? node.key.value : undefined;
  return `${spell(node.subject)}[${typeof key === 'string' ? `"${key}"` : (key ?? '...')}]`;
}

function evaluateAll(nodes: Expression[], scope: Scope): Value[] {
  reserveList(nodes.length);
  return nodes.map((node) => evaluateValue(node, scope));
}

const evaluateArguments = (args: Arguments, scope: Scope): [Value[], Named] =>
  readArguments(args, scope, evaluateValue);

function readArguments<T>(
  { positional, named, spread, spreadNamed }: Arguments,
  scope: Scope,
  read: (node: Expression, scope: Scope) => T,
): [(T | Value)[], ReadonlyMap<string, T | Value>] {
  step();
  const given = positional.map((node) => read(node, scope));
  const args = spread ? [...given, ...listOf(evaluateValue(spread, scope))] : given;
  if (named.length === 0 && !spreadNamed) return [args, NO_NAMES];
  const byName = new Map<string, T | Value>(named.map(([name, node]) => [name, read(node, scope)]));
  if (spreadNamed) {
    const map = evaluateValue(spreadNamed, scope);
    for (const [key, value] of map instanceof Dict ? map.entries() : wrongType(map, "a map after '**'")) {
      step();
      if (byName.has(asString(key))) fail('an argument was given twice');
      byName.set(asString(key), value);
    }
  }
  return [args, byName];
}

function call(callee: Value, args: Arguments, scope: Scope): Value {
  if (callee instanceof Timestamp) return callTimestamp(callee, ...evaluateArguments(args, scope), scope.world);
  if (callee instanceof MacroFunction) return callee.expand(...readArguments(args, scope, evaluate));
  if (!(callee instanceof Callable)) return wrongType(callee, 'a function to call');
  return callee.call(...evaluateArguments(args, scope), scope.world);
}

export function applyFilter({ name, at, args }: Application, subject: Operand, scope: Scope): Operand {
  const filter = FILTERS.get(name) ?? failUnknown({ kind: 'filter', name, at });
  if ((name === 'default' || name === 'd') && isPlainDefault(args)) {
    const [fallback = '', whenFalse = false] = args.positional.map((argument) => evaluate(argument, scope));
    return subject instanceof Undefined || (truthOf(whenFalse) && !truthOf(subject)) ? fallback : subject;
  }
  const value = subject instanceof StringVar && Object.hasOwn(TEXT_FILTERS, name) ? subject.text : valueOf(subject);
  const read = name === 'replace' || name === 'format' ? evaluatePrintable : evaluateValue;
  return filter(value, ...readArguments(args, scope, read), scope.world);
}

/** For an argument that will be printed: a string var gives its text, unless it is a number that a format may need. */
function evaluatePrintable(node: Expression, scope: Scope): Value {
  const operand = evaluate(node, scope);
  return operand instanceof StringVar && numeric(operand.value) === undefined ? operand.text : valueOf(operand);
}

/** Such a `default` can hand on a string var as it is, so that one that is not chosen is never rendered. */
function isPlainDefault({ positional, named, spread, spreadNamed }: Arguments): boolean {
  return positional.length <= 2 && named.length === 0 && !spread && !spreadNamed;
}

function applyTest({ name, at, args }: Application, subject: Operand, scope: Scope): Value {
  const test = TESTS.get(name) ?? failUnknown({ kind: 'test', name, at });
  const value = subject instanceof StringVar && (name === 'defined' || name === 'undefined') ? '' : valueOf(subject);
  return test(value, ...evaluateArguments(args, scope), scope.world);
}
