// What a linter can learn from a template without running it.

import { DEFAULT_LIMITS } from './budget.js';
import { FILTERS } from './builtins/filters.js';
import { TESTS } from './builtins/tests.js';
import { type Position, locator } from './errors.js';
import { templateError } from './job.js';
import { isGlobal } from './render.js';
import type { Arguments, Expression, Mention, Statement, Target } from './syntax/nodes.js';
import { parseCondition, parseTemplate } from './syntax/parse.js';
import { namesIn } from './syntax/statements.js';

export interface NameUse extends Position {
  name: string;
}

export interface VariableUse extends NameUse {
  /** Whether this use is under `default` or `is defined`, or only reached once such a test has passed. */
  guarded: boolean;
}

/** Every use, in the order of the source. */
export interface Inspection {
  /** Names that have to come from variables or vars. */
  variables: VariableUse[];
  unknownFilters: NameUse[];
  unknownTests: NameUse[];
}

/** @throws TemplateError on bad syntax. */
export function inspect(source: string, { condition = false }: { condition?: boolean } = {}): Inspection {
  try {
    const survey = new Survey();
    const { root, unknown } = (condition ? parseCondition : parseTemplate)(source, DEFAULT_LIMITS);
    if (Array.isArray(root)) survey.statements(root, new Set(), []);
    else survey.expression(root, new Set(), []);

    const located = <T extends { at: number }>(uses: T[]): (Omit<T, 'at'> & Position)[] => {
      const locate = locator(source);
      return uses.toSorted((a, b) => a.at - b.at).map(({ at, ...use }) => ({ ...use, ...locate(at) }));
    };
    const missing = (kind: Mention['kind']): NameUse[] =>
      located([...unknown, ...survey.unknown].filter((use) => use.kind === kind).map(({ name, at }) => ({ name, at })));
    return { variables: located(survey.free), unknownFilters: missing('filter'), unknownTests: missing('test') };
  } catch (error) {
    throw templateError(error, source);
  }
}

/**
 * Each use of a variable, with the constant keys that follow it: `a.b['c'][d].e` gives `a, b, c`, and `d`.
 * @throws TemplateError on bad syntax.
 */
export function pathsIn(source: string, { condition = false }: { condition?: boolean } = {}): string[][] {
  try {
    const survey = new Survey();
    const { root } = (condition ? parseCondition : parseTemplate)(source, DEFAULT_LIMITS);
    if (Array.isArray(root)) survey.statements(root, new Set(), []);
    else survey.expression(root, new Set(), []);
    return survey.free.map(({ name, at }) => [name, ...(survey.keys.get(at) ?? [])]);
  } catch (error) {
    throw templateError(error, source);
  }
}

function constantPath(node: Expression): { at: number; keys: string[] } | undefined {
  if (node.kind === 'name') return { at: node.at, keys: [] };
  if (node.kind !== 'attribute' && node.kind !== 'item') return undefined;
  const key = node.kind === 'attribute' ? node.name : node.key.kind === 'literal' && node.key.value;
  if (typeof key !== 'string') return undefined;
  const path = constantPath(node.subject);
  path?.keys.push(key);
  return path;
}

/** The variable at the start of a path such as `a.b[0]`. */
function rootOf(node: Expression): string[] {
  if (node.kind === 'name') return [node.name];
  return node.kind === 'attribute' || node.kind === 'item' || node.kind === 'slice' ? rootOf(node.subject) : [];
}

/** The variables known to be defined when a test has come out this way. */
function definedWhen(node: Expression, outcome: boolean, names: string[] = []): string[] {
  if (node.kind === 'not') definedWhen(node.subject, !outcome, names);
  else if (node.kind === 'test' && node.name === (outcome ? 'defined' : 'undefined'))
    names.push(...rootOf(node.subject));
  else if (node.kind === (outcome ? 'and' : 'or') && 'left' in node)
    definedWhen(node.right, outcome, definedWhen(node.left, outcome, names));
  return names;
}

const argumentsIn = ({ positional, named, spread, spreadNamed }: Arguments): Expression[] =>
  [...positional, ...named.map(([, value]) => value), spread, spreadNamed].filter((node) => node !== undefined);

/** For filters that take the name of another filter or a test: which it is, and in which argument. */
const NAMING = new Map<string, [kind: Mention['kind'], index: number]>([
  ['map', ['filter', 0]],
  ['select', ['test', 0]],
  ['reject', ['test', 0]],
  ['selectattr', ['test', 1]],
  ['rejectattr', ['test', 1]],
]);

class Survey {
  readonly free: { name: string; at: number; guarded: boolean }[] = [];
  readonly unknown: Omit<Mention, 'conditional'>[] = [];
  /** What follows the variable at each offset. */
  readonly keys = new Map<number, string[]>();

  statements(body: Statement[], local: Set<string>, guards: string[]): void {
    for (const statement of body) this.statement(statement, local, guards);
  }

  private statement(node: Statement, local: Set<string>, guards: string[]): void {
    const within = (...names: string[]): Set<string> => new Set([...local, ...names]);
    const bind = (target: Target): void => namesIn(target).forEach((name) => local.add(name));
    switch (node.kind) {
      case 'text':
        return;
      case 'print':
        return this.expression(node.value, local, guards);
      case 'if': {
        let known = guards;
        for (const [test, body] of node.branches) {
          this.expression(test, local, known);
          this.statements(body, local, [...known, ...definedWhen(test, true)]);
          known = [...known, ...definedWhen(test, false)];
        }
        return this.statements(node.otherwise, local, known);
      }
      case 'for':
        this.expression(node.items, local, guards);
        if (node.filter) this.expression(node.filter, within(...namesIn(node.target)), guards);
        this.statements(node.body, within('loop', ...namesIn(node.target)), guards);
        return this.statements(node.otherwise, within(), guards);
      case 'set':
        this.expression(node.value, local, guards);
        return bind(node.target);
      case 'capture':
        this.statements(node.body, within(), guards);
        for (const value of node.filters.flatMap(({ args }) => argumentsIn(args)))
          this.expression(value, local, guards);
        return node.target && bind(node.target);
      case 'with':
        for (const [, value] of node.bindings) this.expression(value, local, guards);
        return this.statements(node.body, within(...node.bindings.flatMap(([target]) => namesIn(target))), guards);
      case 'macro': {
        local.add(node.name);
        const inner = within('varargs', 'kwargs', ...node.parameters.map(([name]) => name));
        for (const [, fallback] of node.parameters) if (fallback) this.expression(fallback, inner, guards);
        return this.statements(node.body, inner, guards);
      }
    }
  }

  expression(node: Expression, local: Set<string>, guards: string[]): void {
    const visit = (child: Expression | undefined, more: string[] = []): void =>
      child && this.expression(child, local, more.length > 0 ? [...guards, ...more] : guards);
    const visitAll = (children: Expression[]): void => children.forEach((child) => visit(child));
    const path = constantPath(node);
    if (path && !this.keys.has(path.at)) this.keys.set(path.at, path.keys);
    switch (node.kind) {
      case 'literal':
        return;
      case 'name':
        if (!local.has(node.name) && !isGlobal(node.name))
          this.free.push({ name: node.name, at: node.at, guarded: guards.includes(node.name) });
        return;
      case 'list':
      case 'tuple':
      case 'concat':
        return visitAll(node.items);
      case 'map':
        return visitAll(node.entries.flat());
      case 'item':
        return visitAll([node.subject, node.key]);
      case 'slice':
        return visitAll([node.subject, ...node.bounds]);
      case 'call':
        return visitAll([node.subject, ...argumentsIn(node.args)]);
      case 'filter':
      case 'test': {
        const guarding = node.kind === 'filter' ? ['default', 'd'] : ['defined', 'undefined'];
        visit(node.subject, guarding.includes(node.name) ? this.guardedBy(node.subject) : []);
        if (node.kind === 'filter') this.checkNamed(node.name, node.args);
        return visitAll(argumentsIn(node.args));
      }
      case 'and':
      case 'or':
        visit(node.left);
        return visit(node.right, definedWhen(node.left, node.kind === 'and'));
      case 'arithmetic':
        return visitAll([node.left, node.right]);
      case 'compare':
        return visitAll([node.first, ...node.rest.map(([, operand]) => operand)]);
      case 'conditional':
        visit(node.test);
        visit(node.then, definedWhen(node.test, true));
        return visit(node.otherwise, definedWhen(node.test, false));
      default:
        return visit(node.subject);
    }
  }

  /** In `a | default(b) | default(c)`, the last filter guards `b`. */
  private guardedBy(subject: Expression): string[] {
    const isDefault = subject.kind === 'filter' && (subject.name === 'default' || subject.name === 'd');
    return isDefault ? subject.args.positional.slice(0, 1).flatMap(rootOf) : rootOf(subject);
  }

  private checkNamed(filter: string, { positional }: Arguments): void {
    const [kind, index] = NAMING.get(filter) ?? [];
    const argument = index === undefined ? undefined : positional[index];
    if (!kind || argument?.kind !== 'literal' || typeof argument.value !== 'string') return;
    if (!(kind === 'filter' ? FILTERS : TESTS).has(argument.value))
      this.unknown.push({ kind, name: argument.value, at: argument.at });
  }
}
