// An administrator writes the pattern, but a tenant chooses the text, and one event loop serves every claim. So each
// match takes the first of these that is safe:
//   1. the native engine, when even its worst case on text of this length is small;
//   2. RE2, which never backtracks, and is loaded only when first needed;
//   3. either of them under a time limit: RE2 on very long text, the native one for what RE2 cannot express.
import { createRequire } from 'node:module';
import { createContext, Script } from 'node:vm';
import type { RE2JS } from 're2js';
import type { Provider } from '../../../protocols/api/resources.js';
import { fieldOf, ProviderError } from './errors.js';
import { translate, type Translation } from './python-regex.js';

const UNTIMED_STEPS = 4_000_000;
const TIME_LIMIT_MS = 100;

/** What all the matches of one validation, or one diff, may spend together. */
export class Allowance {
  nativeSteps = UNTIMED_STEPS;
  linearSteps = UNTIMED_STEPS;
  ms = TIME_LIMIT_MS;
}

export class PatternTimeout extends Error {
  override readonly name = 'PatternTimeout';
}

export class Pattern {
  private readonly translation: Translation & { readonly ignoreCase: boolean };
  private readonly native: RegExp | undefined;
  private readonly isAnchored: boolean;
  /** Null once it is known that RE2 cannot express it. */
  private linear: RE2JS | null | undefined;

  /** Throws a SyntaxError if the source is not a regular expression. */
  constructor(readonly source: string) {
    this.translation = translate(source);
    const { native, ignoreCase } = this.translation;
    this.native = native === undefined ? undefined : new RegExp(native, ignoreCase ? 'iu' : 'u');
    this.isAnchored = native !== undefined && native.startsWith('^') && !native.includes('|');
    if (!this.native && !this.compileLinear()) throw new SyntaxError('unsupported use of (?i:...)');
  }

  /** Whether it matches anywhere in the text. Throws PatternTimeout when the allowance runs out. */
  test(text: string, allowance = new Allowance()): boolean {
    const { native, translation } = this;
    const degree = translation.degree + (this.isAnchored ? 0 : 1);
    const worstCase = translation.ways * (text.length + 1) ** degree * this.source.length;
    if (native && worstCase <= allowance.nativeSteps) {
      allowance.nativeSteps -= worstCase;
      return native.test(text);
    }
    const linear = this.compileLinear();
    if (!linear) return timed(() => native!.test(text), allowance);
    const steps = text.length * linear.programSize();
    if (steps <= allowance.linearSteps) {
      allowance.linearSteps -= steps;
      return linear.test(text);
    }
    // A match that is cut off may leave RE2's caches half written, so it is kept only if it returns.
    if (allowance.ms >= 1) this.linear = undefined;
    const result = timed(() => linear.test(text), allowance);
    this.linear = linear;
    return result;
  }

  private compileLinear(): RE2JS | null {
    if (this.linear !== undefined) return this.linear;
    const { linear, ignoreCase } = this.translation;
    if (linear === undefined) return (this.linear = null);
    const re2 = createRequire(import.meta.url)('re2js') as typeof import('re2js');
    try {
      return (this.linear = re2.RE2JS.compile(linear, ignoreCase ? re2.RE2JS.CASE_INSENSITIVE : 0));
    } catch (error) {
      // RE2 refuses counts above 1000, for one.
      if (error instanceof re2.RE2JSException) return (this.linear = null);
      throw error;
    }
  }
}

/** A pattern for JSON Pointers. With a top-level `|`, only the last branch is anchored at the end (P7, K1). */
export function pathPattern(source: string): Pattern {
  translate(source); // on its own first, or `a)(b` would pass
  return new Pattern(`^(?:${source}$)`);
}

let stopwatch: { script: Script; sandbox: { match?: () => boolean } } | undefined;

function timed(match: () => boolean, allowance: Allowance): boolean {
  if (allowance.ms < 1) throw new PatternTimeout('matching takes too long');
  const { script, sandbox } = (stopwatch ??= { script: new Script('match()'), sandbox: createContext({}) });
  const started = process.hrtime.bigint();
  sandbox.match = match;
  try {
    return script.runInContext(sandbox, { timeout: Math.ceil(allowance.ms) }) as boolean;
  } catch (error) {
    // Either the time limit or the engine's own stack ran out.
    throw new PatternTimeout('matching takes too long', { cause: error });
  } finally {
    sandbox.match = undefined;
    allowance.ms -= Number(process.hrtime.bigint() - started) / 1e6;
  }
}

/** Compiles one of a provider's path patterns, naming the field if it is malformed. */
export function compilePath(provider: Provider, field: string, source: string): Pattern {
  try {
    return pathPattern(source);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const message = `${fieldOf(provider, field)}: not a regular expression: ${error.message}`;
    throw new ProviderError('InvalidProvider', message, { cause: error });
  }
}
