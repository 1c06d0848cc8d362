// What both template styles share: the options, the walk over a structure, `omit`, the clock and chance.

import { randomUUID } from 'node:crypto';
import { escapeSegment } from '../json/pointer.js';
import { type Json, type JsonObject, isObject, put } from '../json/value.js';
import { DEFAULT_LIMITS, type Limits, checkDepth, withBudget } from './budget.js';
import { chanceStream } from './chance.js';
import { Fault, TemplateError, asFault, locator, quoted } from './errors.js';

export interface RenderOptions {
  /** Plain data: JSON, which may also hold `Date`s, `undefined` and own enumerable getters. Never changed. */
  variables?: object;
  /** Names that win over all others. A string among them is a template, rendered when it is used. */
  vars?: object;
  /** The time at which the clock stands. By default, when it is first read. */
  now?: Date;
  limits?: Partial<Limits>;
  /** A secret that makes `strgen` and `random` repeatable. Without one they draw afresh on every call. */
  seed?: string;
  /** Tells apart structures that are rendered under one seed. */
  place?: string;
  /** Called, once, if chance was used. */
  onRandom?: () => void;
  /** Called, once, if the clock was read. */
  onClock?: () => void;
  /** Called after each string that has a tag, and after each condition. */
  onString?: (seconds: number, ok: boolean) => void;
}

export type Names = Readonly<Record<string, unknown>>;

const MOST_NESTED_VARS = 100;

/** One call of `render` or `evaluateCondition`. */
export class Job {
  readonly limits: Limits;
  readonly variables: Names;
  readonly vars: Names;
  private readonly path: (string | number)[] = [];
  private readonly openVars: string[] = [];
  private marker?: string;
  private time?: Date;
  private seed?: string;

  constructor(private readonly options: RenderOptions) {
    const given = options.limits && Object.entries(options.limits).filter(([, limit]) => limit !== undefined);
    this.limits = given ? { ...DEFAULT_LIMITS, ...Object.fromEntries(given) } : DEFAULT_LIMITS;
    this.variables = (options.variables ?? {}) as Names;
    this.vars = (options.vars ?? {}) as Names;
  }

  get omit(): string {
    return (this.marker ??= `__omit_place_holder__${randomUUID().replaceAll('-', '')}`);
  }

  get now(): Date {
    if (!this.time) this.options.onClock?.();
    return (this.time ??= this.options.now ?? new Date());
  }

  /** Chance for the current string, or for a var, which draws the same wherever it is used. */
  chance(varName?: string): (bound: number) => number {
    let stream: ((bound: number) => number) | undefined;
    return (bound) => {
      if (this.seed === undefined) {
        this.seed = this.options.seed || randomUUID();
        this.options.onRandom?.();
      }
      const { place = '' } = this.options;
      stream ??= chanceStream(this.seed, varName === undefined ? ['string', place, this.pointer] : ['var', varName]);
      return stream(bound);
    };
  }

  /** Renders every string of a structure, and takes out what came to `omit`. */
  walk(template: Json, renderString: (source: string) => Json): Json {
    const visit = (value: Json): Json => {
      if (typeof value === 'string') return this.withoutOmitted(renderString(value));
      if (typeof value !== 'object' || value === null) return value;
      checkDepth(this.path.length + 1);
      return this.rebuild(value, (item, key) => {
        this.path.push(key);
        const rendered = visit(item);
        this.path.pop();
        return rendered;
      });
    };
    const result = this.guarded('', () => visit(template));
    return this.isOmitted(result) ? null : result;
  }

  /** Does the work for one string under a budget of its own, and reports how it went. */
  measured<T>(source: string, work: () => T): T {
    const { onString } = this.options;
    if (!onString) return this.guarded(source, work);
    const start = performance.now();
    let ok = false;
    try {
      const result = this.guarded(source, work);
      ok = true;
      return result;
    } finally {
      onString((performance.now() - start) / 1000, ok);
    }
  }

  /** Renders a var, refusing cycles. A failure names the innermost var, and takes the position of the outermost use. */
  inVar<T>(name: string, source: string, work: () => T): T {
    if (this.openVars.includes(name)) throw new Fault(`the var ${quoted(name)} refers to itself`);
    if (this.openVars.length >= MOST_NESTED_VARS) throw new Fault(`vars nest more than ${MOST_NESTED_VARS} deep`);
    this.openVars.push(name);
    try {
      return work();
    } catch (error) {
      const fault = asFault(error);
      if (!fault.namesVar) fault.message += `, in ${describeVar(name, source, fault)}`;
      fault.namesVar = true;
      fault.offset = undefined;
      throw fault;
    } finally {
      this.openVars.pop();
    }
  }

  /** A var that cannot be parsed fails every template. It may be a password with braces, so none of it is quoted. */
  checkVars(isTemplate: (text: string) => boolean, parse: (source: string) => unknown): void {
    for (const [name, source] of Object.entries(this.vars)) {
      try {
        if (typeof source === 'string' && isTemplate(source)) parse(source);
      } catch (error) {
        throw new Fault(
          `a syntax error or an unknown filter is in ${describeVar(name, source as string, asFault(error))}`,
        );
      }
    }
  }

  private guarded<T>(source: string, work: () => T): T {
    try {
      return withBudget(this.limits, work);
    } catch (error) {
      throw error instanceof TemplateError ? error : templateError(error, source, this.pointer);
    }
  }

  private get pointer(): string {
    return this.path.map((segment) => `/${escapeSegment(String(segment))}`).join('');
  }

  private isOmitted(value: Json): boolean {
    return this.marker !== undefined && value === this.marker;
  }

  private withoutOmitted(value: Json): Json {
    if (this.marker === undefined || typeof value !== 'object' || value === null) return value;
    return this.rebuild(value, (item) => this.withoutOmitted(item));
  }

  private rebuild(container: Json[] | JsonObject, change: (item: Json, key: string | number) => Json): Json {
    if (!isObject(container)) return container.map(change).filter((item) => !this.isOmitted(item));
    const result: JsonObject = {};
    for (const key of Object.keys(container)) {
      const item = change(container[key]!, key);
      if (!this.isOmitted(item)) put(result, key, item);
    }
    return result;
  }
}

function describeVar(name: string, source: string, { offset }: Fault): string {
  const { line, column } = locator(source)(offset ?? 0);
  return `the var ${quoted(name)} at ${line}:${column}`;
}

export function templateError(error: unknown, source: string, path = ''): TemplateError {
  const { message, offset, missing } = asFault(error);
  return new TemplateError(message, path, locator(source)(offset ?? 0), missing);
}
