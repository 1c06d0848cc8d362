// The eta style: JavaScript templates for administrators. Only the template and its string vars are ever compiled;
// variables are passed in as values. Nothing that a tenant wrote may be given to these functions as a template.

import { types } from 'node:util';
import { type Json, isObject } from '../json/value.js';
import { Writer, checkString } from './budget.js';
import { isYes } from './builtins/text-filters.js';
import { parseDuration } from './durations.js';
import { Fault, TemplateError, asFault, fail, quoted } from './errors.js';
import { defineLazily, lazyCopy, luxon, toJson } from './eta/data.js';
import {
  type Output,
  type Program,
  compileCondition,
  compileTemplate,
  offsetOfLine,
  withTimeLimit,
} from './eta/program.js';
import { Job, type RenderOptions, templateError } from './job.js';
import { generate } from './strgen.js';
import { normalise } from './syntax/lexer.js';

const hasTag = (text: string): boolean => text.includes('<%');
const template = (source: string): Program => compileTemplate(normalise(source));
/** A condition is a bare expression, but a template is understood too. */
const condition = (source: string): Program =>
  source.trimStart().startsWith('<%') ? template(source) : compileCondition(normalise(source));

function toBool(value: unknown): boolean {
  if (typeof value === 'string') return isYes(value);
  return Array.isArray(value) || isObject(value) ? Object.keys(value).length > 0 : Boolean(value);
}

function helpers(job: Job, varName?: string): Record<string, () => unknown> {
  const below = job.chance(varName);
  return {
    omit: () => job.omit,
    now: () => () => luxon().DateTime.utc(),
    DateTime: () => luxon().DateTime,
    Duration: () => luxon().Duration,
    Interval: () => luxon().Interval,
    duration: () => (text: unknown) =>
      luxon().Duration.fromMillis(
        parseDuration(String(text)) ?? fail('the text is not a duration such as 4h or 1d12h'),
      ),
    bool: () => toBool,
    strgen: () => (pattern: unknown) => generate(String(pattern), { below }),
  };
}

/** One string, with the vars that it uses. */
class Run {
  private readonly renderedVars = new Map<string, Json>();

  constructor(private readonly job: Job) {}

  /** @param finish Reads the value. That can run the template's code, so it is watched like the rest. */
  execute<T>(source: string, program: Program, finish: (value: unknown) => T, varName?: string): T {
    const out = new Writer();
    let result: { value: unknown } | undefined;
    const output: Output = {
      line: 1,
      text: (text) => out.write(text),
      print: (value) => {
        const json = toJson(value);
        out.write(typeof json === 'string' ? json : JSON.stringify(json));
      },
      result: (value) => (result = { value }),
    };
    try {
      program(this.names(varName), output);
      return finish(result ? result.value : out.text);
    } catch (error) {
      throw asFault(explain(error, source), offsetOfLine(normalise(source), output.line));
    }
  }

  /** Every name is both a property of `it` and a variable of its own. Later definitions win. */
  private names(varName?: string): object {
    const { job } = this;
    const it = Object.create(null) as object;
    for (const name of Object.keys(job.variables)) defineLazily(it, name, () => lazyCopy(job.variables[name]));
    for (const [name, make] of Object.entries(helpers(job, varName))) defineLazily(it, name, make);
    for (const name of Object.keys(job.vars)) defineLazily(it, name, () => lazyCopy(this.readVar(name)));

    // A variable's name may come from a claim, so it cannot hide `it`, the output or JavaScript's own globals.
    const isBare = (name: string): boolean => !(name in globalThis) && !name.startsWith('__eta');
    return new Proxy(it, {
      has: (_, name) => name === 'it' || (typeof name === 'string' && name in it && isBare(name)),
      get: (_, name) => (name === 'it' ? it : Reflect.get(it, name)),
    });
  }

  private readVar(name: string): unknown {
    const source = this.job.vars[name];
    if (typeof source !== 'string' || !hasTag(source)) return source;
    if (!this.renderedVars.has(name))
      this.renderedVars.set(
        name,
        this.job.inVar(name, source, () => this.execute(source, template(source), toJson, name)),
      );
    return this.renderedVars.get(name);
  }
}

/** JavaScript's messages can quote data, so only the words that are also in the source are passed on. */
function explain(error: unknown, source: string): unknown {
  if (error instanceof Fault || error instanceof TemplateError) return error;
  const message = types.isNativeError(error) ? String(error.message) : typeof error === 'string' ? error : '';
  if (message === 'Maximum call stack size exceeded') return new Fault('nesting is too deep');
  const [, name, complaint] = /^(\S+) (is not (?:defined|a function|iterable))$/.exec(message) ?? [];
  if (name && source.includes(name)) return new Fault(`${quoted(name)} ${complaint}`);
  const [, nothing, key] = /^Cannot read properties of (undefined|null) \(reading '(.*)'\)$/s.exec(message) ?? [];
  if (nothing)
    return new Fault(`cannot read ${key && source.includes(key) ? quoted(key) : 'a property'} of ${nothing}`);
  if (message && source.includes(message)) return new Fault(`the template threw ${quoted(message)}`);
  const kind = types.isNativeError(error) && /^[A-Za-z]{0,12}Error$/.test(error.name) ? error.name : 'value';
  return new Fault(`the template threw a JavaScript ${kind}`);
}

function run<T>(job: Job, source: string, compile: (source: string) => Program, finish: (value: unknown) => T): T {
  return job.measured(source, () => {
    checkString(source.length);
    job.checkVars(hasTag, template);
    const program = compile(source);
    const { Settings } = luxon();
    const { now, defaultZone } = Settings;
    Settings.now = () => job.now.getTime();
    Settings.defaultZone = 'utc';
    try {
      return withTimeLimit(job.limits.milliseconds, () => new Run(job).execute(source, program, finish));
    } finally {
      Object.assign(Settings, { now, defaultZone });
    }
  });
}

/**
 * Renders every string in a JSON value as an eta template. A string that is one `<%= %>` keeps its value's type.
 * @throws TemplateError
 */
export function renderEta(structure: Json, options: RenderOptions = {}): Json {
  const job = new Job(options);
  return job.walk(structure, (source) => (hasTag(source) ? run(job, source, template, toJson) : normalise(source)));
}

/**
 * Evaluates a JavaScript expression, and reads its value as the `bool` filter would.
 * @throws TemplateError
 */
export function evaluateEtaCondition(expression: string, options: RenderOptions = {}): boolean {
  return run(new Job(options), expression, condition, toBool);
}

/**
 * Compiles a template or a condition without running it.
 * @throws TemplateError on bad syntax.
 */
export function checkEtaSyntax(source: string, options: { condition?: boolean } = {}): void {
  try {
    (options.condition ? condition : template)(source);
  } catch (error) {
    throw templateError(error, source);
  }
}
