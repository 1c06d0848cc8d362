// The jinja2 style from end to end.

import type { Json } from '../json/value.js';
import { COLLECTION_GLOBALS } from './builtins/collections.js';
import { table } from './builtins/define.js';
import { isYes, toBool } from './builtins/text-filters.js';
import { TIME_GLOBALS } from './builtins/time.js';
import { evaluate } from './evaluate.js';
import { execute } from './execute.js';
import { Job, type RenderOptions } from './job.js';
import { Scope, StringVar, type Operand } from './scope.js';
import { normalise } from './syntax/lexer.js';
import { compileCondition, compileTemplate } from './syntax/parse.js';
import { typedResult } from './typing.js';
import { DateTime, Timestamp } from './values/time.js';
import { readHost } from './values/value.js';

const GLOBALS = table<(job: Job) => Operand>({
  ...Object.fromEntries(Object.entries(TIME_GLOBALS).map(([name, value]) => [name, () => value])),
  omit: (job) => job.omit,
  timestamp: (job) => new Timestamp(DateTime.fromDate(job.now)),
});

export const isGlobal = (name: string): boolean => GLOBALS.has(name) || COLLECTION_GLOBALS.has(name);

const isTemplateVar = (text: string): boolean => text.includes('{{') || text.includes('{%');

/** The names given to one string. Each is wrapped once, so a change to a list or map lasts for that string alone. */
class Given {
  private readonly known = new Map<string, Operand>();

  constructor(private readonly job: Job) {}

  scope(varName?: string): Scope {
    return new Scope({ now: () => DateTime.fromDate(this.job.now), below: this.job.chance(varName) }, this);
  }

  get(name: string): Operand | undefined {
    let operand = this.known.get(name);
    if (operand === undefined) {
      operand = this.find(name);
      if (operand !== undefined) this.known.set(name, operand);
    }
    return operand;
  }

  private find(name: string): Operand | undefined {
    const { job } = this;
    const fromVars = readHost(job.vars, name);
    if (typeof fromVars === 'string') return new StringVar(fromVars, () => this.renderVar(name, fromVars));
    if (fromVars !== undefined) return fromVars;
    const global = GLOBALS.get(name);
    if (global) return global(job);
    const variable = readHost(job.variables, name);
    return variable === undefined ? COLLECTION_GLOBALS.get(name) : variable;
  }

  private renderVar(name: string, source: string): string {
    if (!isTemplateVar(source)) return source;
    return this.job.inVar(name, source, () => execute(compileTemplate(source, this.job.limits), this.scope(name)));
  }
}

function checkVars(job: Job): void {
  job.checkVars(isTemplateVar, (source) => compileTemplate(source, job.limits));
}

/**
 * Renders every string in a JSON value as a Jinja template, with typed output and `omit`.
 * @throws TemplateError
 */
export function render(template: Json, options: RenderOptions = {}): Json {
  const job = new Job(options);
  let varsChecked = false;
  return job.walk(template, (source) => {
    if (!varsChecked) checkVars(job);
    varsChecked = true;
    if (!/\{[{%#]/.test(source)) return normalise(source);
    return job.measured(source, () =>
      typedResult(source, execute(compileTemplate(source, job.limits), new Given(job).scope())),
    );
  });
}

/**
 * Evaluates a bare Jinja expression, and applies the `bool` filter to its value.
 * @throws TemplateError
 */
export function evaluateCondition(expression: string, options: RenderOptions = {}): boolean {
  const job = new Job(options);
  return job.measured(expression, () => {
    checkVars(job);
    const result = evaluate(compileCondition(expression, job.limits), new Given(job).scope());
    return result instanceof StringVar ? isYes(result.text) : toBool(result);
  });
}
