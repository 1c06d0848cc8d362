// Statements.

import { Writer, nested, step } from './budget.js';
import { asFault, fail, quoted } from './errors.js';
import { applyFilter, evaluate, evaluateValue } from './evaluate.js';
import { MacroFunction, type Operand, type Scope, textOf, truthOf, valueOf } from './scope.js';
import type { Loop, Macro, Statement, Target } from './syntax/nodes.js';
import { itemsOf, listOf, unpack } from './values/sequences.js';
import { Bag, Callable, Dict, Sequence, Undefined, type Value } from './values/value.js';

/** The text that the statements produce. */
export function execute(body: readonly Statement[], scope: Scope): string {
  const out = new Writer();
  run(body, scope, out);
  return out.text;
}

function run(body: readonly Statement[], scope: Scope, out: Writer): void {
  for (const statement of body) {
    try {
      step();
      perform(statement, scope, out);
    } catch (error) {
      throw asFault(error, statement.at);
    }
  }
}

function perform(statement: Statement, scope: Scope, out: Writer): void {
  switch (statement.kind) {
    case 'text':
      return out.write(statement.text);
    case 'print': {
      const operand = evaluate(statement.value, scope);
      return operand instanceof Undefined ? operand.fail() : out.write(textOf(operand));
    }
    case 'if': {
      const branch = statement.branches.find(([test]) => truthOf(evaluate(test, scope)));
      return run(branch?.[1] ?? statement.otherwise, scope, out);
    }
    case 'for':
      return runLoop(statement, scope, out);
    case 'set':
      return assign(statement.target, evaluate(statement.value, scope), scope);
    case 'capture': {
      const inner = scope.inner();
      let result: Operand = execute(statement.body, inner);
      for (const filter of statement.filters) result = applyFilter(filter, result, inner);
      return statement.target ? assign(statement.target, result, scope) : out.write(textOf(result));
    }
    case 'with': {
      const inner = scope.inner();
      for (const [target, value] of statement.bindings) assign(target, evaluate(value, scope), inner);
      return run(statement.body, inner, out);
    }
    case 'macro':
      return scope.set(statement.name, defineMacro(statement, scope));
  }
}

function assign(target: Target, operand: Operand, scope: Scope): void {
  if (target.kind === 'name') return scope.set(target.name, operand);
  if (target.kind === 'unpack') {
    step();
    return unpack(valueOf(operand), target.targets.length).forEach((item, i) =>
      assign(target.targets[i]!, item, scope),
    );
  }
  const namespace = scope.get(target.namespace);
  if (!(namespace instanceof Bag && namespace.attributes instanceof Dict))
    fail(`${quoted(target.namespace)} is not a namespace, so its attributes cannot be set`);
  namespace.attributes.set(target.name, valueOf(operand));
}

function runLoop({ target, items: source, filter, body, otherwise }: Loop, scope: Scope, out: Writer): void {
  const scopeFor = (item: Value): Scope => {
    const inner = scope.inner();
    assign(target, item, inner);
    return inner;
  };
  const value = evaluateValue(source, scope);
  // As in Python, a loop goes on over what its body appends to the list.
  const items = filter ? listOf(value).filter((item) => truthOf(evaluate(filter, scopeFor(item)))) : itemsOf(value);
  if (items.length === 0) return run(otherwise, scope.inner(), out);

  let index = 0;
  const loop = new Bag('loop', { get: (name) => loopAttribute(name, items, index) });
  for (; index < items.length; index++) {
    const inner = scopeFor(items[index]!);
    inner.set('loop', loop);
    run(body, inner, out);
  }
}

function loopAttribute(name: string, items: readonly Value[], index: number): Value | undefined {
  switch (name) {
    case 'index':
      return BigInt(index + 1);
    case 'index0':
      return BigInt(index);
    case 'revindex':
      return BigInt(items.length - index);
    case 'revindex0':
      return BigInt(items.length - index - 1);
    case 'first':
      return index === 0;
    case 'last':
      return index === items.length - 1;
    case 'length':
      return BigInt(items.length);
    case 'previtem':
      return items[index - 1];
    case 'nextitem':
      return items[index + 1];
    case 'cycle':
      return new Callable(name, (args) =>
        args.length > 0 ? args[index % args.length]! : fail('nothing to cycle over'),
      );
    default:
      return undefined;
  }
}

function defineMacro({ name, parameters, body, takes }: Macro, scope: Scope): Callable {
  return new MacroFunction(name, (args, named) => {
    step(4 + named.size);
    const inner = scope.inner();
    const extra = new Map(named);
    const given = parameters.map(([parameter], i) => {
      const value = i < args.length ? args[i] : extra.get(parameter);
      if (i >= args.length) extra.delete(parameter);
      inner.set(parameter, value === undefined ? new Undefined(() => parameter) : value);
      return value !== undefined;
    });
    if (takes.varargs) inner.set('varargs', new Sequence(args.slice(parameters.length).map(valueOf)));
    else if (args.length > parameters.length) fail(`the macro ${quoted(name)} was given too many arguments`);
    if (takes.kwargs) inner.set('kwargs', Dict.of([...extra].map(([key, value]) => [key, valueOf(value)])));
    else if (extra.size > 0) fail(`the macro ${quoted(name)} was given an unknown or repeated argument`);

    return nested(() => {
      parameters.forEach(([parameter, fallback], i) => {
        if (fallback && !given[i]) inner.set(parameter, evaluate(fallback, inner));
      });
      return execute(body, inner);
    });
  });
}
