// Turns an eta template into a function, and runs such functions against the clock. The context has no `process`,
// timers or modules, but it is no sandbox: eta is for administrators, who have the operator's rights anyway.

import { createRequire } from 'node:module';
import { type Context, Script, compileFunction, createContext } from 'node:vm';
import type * as EtaPackage from 'eta';
import { SourceCache } from '../cache.js';
import { fail } from '../errors.js';

/** Where a running template leaves its output. */
export interface Output {
  /** The line of the tag that is running. */
  line: number;
  text(text: string): void;
  print(value: unknown): void;
  /** Takes the value of a template that is one expression. */
  result(value: unknown): void;
}

export type Program = (names: object, output: Output) => void;

type Piece = string | { t: string; val: string; lineNo?: number };

/** Each of these could keep working, or fail, after the template has returned. */
const ASYNCHRONOUS = [
  'Promise',
  'Atomics',
  'SharedArrayBuffer',
  'WebAssembly',
  'FinalizationRegistry',
  'Array.fromAsync',
];

let engine: { eta: EtaPackage.Eta; context: Context; runTask: Script } | undefined;

function load(): NonNullable<typeof engine> {
  if (engine) return engine;
  const { Eta } = createRequire(import.meta.url)('eta') as typeof EtaPackage;
  const context = createContext(Object.create(null) as object, {
    codeGeneration: { strings: false, wasm: false },
    microtaskMode: 'afterEvaluate',
  });
  new Script(ASYNCHRONOUS.map((name) => `delete globalThis.${name};`).join('')).runInContext(context);
  const eta = new Eta({ autoEscape: false, autoTrim: false, debug: true });
  return (engine = { eta, context, runTask: new Script('__eta_task()') });
}

/**
 * Spelled with an escape, these words mean the same in strings and property names but are refused as keywords. With
 * them goes the last way to make a promise, whose rejection would end the process.
 */
function withoutAsynchrony(code: string): string {
  return code.replace(
    /(?<![\\\w$])(?:async|import)\b/g,
    (word) => `\\u00${word.charCodeAt(0).toString(16)}${word.slice(1)}`,
  );
}

export function offsetOfLine(source: string, line: number): number {
  return source.split('\n', line - 1).reduce((offset, text) => offset + text.length + 1, 0);
}

function piecesOf(source: string): Piece[] {
  try {
    return load().eta.parse(source);
  } catch (error) {
    const [, what, line = 1, column = 1] =
      /^(unclosed \w+) at line (\d+) col (\d+)/.exec((error as Error).message) ?? [];
    return fail(what ?? 'the template is not valid eta', offsetOfLine(source, Number(line)) + Number(column) - 1);
  }
}

function build(source: string, pieces: Piece[]): Program {
  const last = pieces.at(-1);
  const isExpression = pieces.every((piece) =>
    typeof piece === 'string' ? piece !== last && /^(?:\s|\\n)*$/.test(piece) : (piece.t === 'e') !== (piece === last),
  );
  /** For each line of the function, the line of the template that it came from. */
  const origins = [1];
  let line = 1;
  const statements = pieces.map((piece) => {
    let code = isExpression ? '' : `__eta.text('${piece as string}');`;
    if (typeof piece !== 'string') {
      line = piece.lineNo ?? line;
      code = withoutAsynchrony(piece.val);
      if (piece.t !== 'e') code = `__eta.line=${line};__eta.${isExpression ? 'result' : 'print'}((${code}\n));`;
      // Code that goes on from an earlier tag, such as `else` or `case`, cannot have a statement put before it.
      else if (/^(?:const|let|var|if|for|while|throw)\b/.test(code)) code = `__eta.line=${line};${code}`;
    }
    const span = typeof piece === 'string' ? 0 : piece.val.split('\n').length - 1;
    code.split('\n').forEach((_, i) => origins.push(line + Math.min(i, span)));
    return code;
  });
  const body = `with (__eta_names) (() => { 'use strict';\n${statements.join('\n')}\n})();`;
  try {
    return compileFunction(body, ['__eta_names', '__eta'], {
      parsingContext: load().context,
      filename: 'eta',
    }) as Program;
  } catch (error) {
    const { message, stack = '' } = error as Error;
    const origin = origins[Number(/^eta:(\d+)/.exec(stack)?.[1]) - 1] ?? line;
    const reason = /escaped|\\u00/.test(message + stack) ? 'async and import cannot be used' : message.slice(0, 200);
    return fail(`JavaScript syntax error: ${reason}`, offsetOfLine(source, origin));
  }
}

const templates = new SourceCache<Program>();
const conditions = new SourceCache<Program>();

export function compileTemplate(source: string): Program {
  return templates.get(source, (text) => build(text, piecesOf(text)));
}

export function compileCondition(source: string): Program {
  return conditions.get(source, (text) => build(text, [{ t: 'i', val: text.trim() ? text : 'false', lineNo: 1 }]));
}

/** Runs the task, and stops it wherever it is when the time is up: not even its `finally` blocks run then. */
export function withTimeLimit<T>(milliseconds: number, task: () => T): T {
  const { context, runTask } = load();
  context.__eta_task = task;
  try {
    return runTask.runInContext(context, { timeout: Math.ceil(milliseconds), displayErrors: false }) as T;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    return fail(`the time limit of ${milliseconds} ms was exceeded`);
  } finally {
    context.__eta_task = undefined;
  }
}
