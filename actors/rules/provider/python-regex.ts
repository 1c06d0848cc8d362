// Providers' regular expressions were written for Python's `re`. This reads that dialect and writes it again for
// the two engines at hand, noting on the way how much a backtracking engine could be made to work.

export interface Translation {
  /** For `RegExp` with the `u` flag; undefined if it cannot be said there. */
  readonly native: string | undefined;
  /** For RE2; undefined if it cannot be said there. */
  readonly linear: string | undefined;
  /** Text of length n can be matched in at most `ways * (n + 1) ** degree` ways. */
  readonly ways: number;
  readonly degree: number;
}

const MAX_NESTING = 100;
const CONTROLS: Record<string, number> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };
const UNICODE_SETS: Record<string, string> = { d: '\\p{Nd}', w: '\\p{L}\\p{N}_', s: '\\t-\\r\\x1c-\\x1f\\x85\\p{Z}' };
const ASCII_SETS: Record<string, string> = { d: '0-9', w: 'A-Za-z0-9_', s: '\\t-\\r ' };

const piece = (native: string | undefined, linear: string | undefined): Translation => ({
  native,
  linear,
  ways: 1,
  degree: 0,
});
const same = (source: string): Translation => piece(source, source);

function wrap(inner: Translation, open: string, close: string): Translation {
  const around = (source?: string) => (source === undefined ? undefined : open + source + close);
  return { ...inner, native: around(inner.native), linear: around(inner.linear) };
}

function join(parts: Translation[], separator: '' | '|'): Translation {
  const text = (sources: (string | undefined)[]) => (sources.includes(undefined) ? undefined : sources.join(separator));
  const degrees = parts.map((part) => part.degree);
  return {
    native: text(parts.map((part) => part.native)),
    linear: text(parts.map((part) => part.linear)),
    ways: parts.reduce((total, { ways }) => (separator ? total + ways : total * ways), separator ? 0 : 1),
    degree: degrees.reduce((total, degree) => (separator ? Math.max(total, degree) : total + degree), 0),
  };
}

function literal(code: number): Translation {
  const hex = code.toString(16);
  const character = String.fromCodePoint(code);
  return /\w/.test(character) ? same(character) : piece(`\\u{${hex}}`, `\\x{${hex}}`);
}

/** Throws a SyntaxError for what Python would refuse, and for conditional groups and `\N{...}`. */
export function translate(source: string): Translation & { readonly ignoreCase: boolean } {
  const reader = new Reader(source);
  const result = reader.alternatives(0);
  if (reader.take(/\)/y)) throw new SyntaxError('unbalanced parenthesis');
  return { ...result, ignoreCase: reader.flags.includes('i') };
}

class Reader {
  flags = '';
  private at = 0;
  private atomicGroups = 0;
  /** The name of each capturing group, if it has one. */
  private readonly groups: (string | undefined)[] = [];

  constructor(private readonly source: string) {}

  take(sticky: RegExp): RegExpExecArray | null {
    sticky.lastIndex = this.at;
    const match = sticky.exec(this.source);
    if (match) this.at = sticky.lastIndex;
    return match;
  }

  alternatives(depth: number): Translation {
    if (depth > MAX_NESTING) throw new SyntaxError('groups are nested too deeply');
    const branches: Translation[] = [];
    do {
      const parts: Translation[] = [];
      for (this.skipBlanks(); !this.take(/(?=[|)]|$)/y); this.skipBlanks()) parts.push(this.repeat(this.atom(depth)));
      branches.push(join(parts, ''));
    } while (this.take(/\|/y));
    return join(branches, '|');
  }

  private skipBlanks(): void {
    this.take(this.flags.includes('x') ? /(?:\s|#.*|\(\?#[^)]*\))*/y : /(?:\(\?#[^)]*\))*/y);
  }

  private repeat(atom: Translation): Translation {
    this.skipBlanks();
    const match = this.take(/([*+?]|\{(?:\d+|\d*,\d*)\})([?+]?)/y);
    if (!match) return atom;
    const count = match[1]!.replace('{,', '{0,');
    const repeated = wrap(atom, '(?:', `)${count}${match[2] === '?' ? '?' : ''}`);
    // Repeating something that can itself match in several ways is what makes backtracking exponential.
    const isPlain = atom.ways === 1 && atom.degree === 0;
    const cost = count === '?' ? { ways: atom.ways + 1 } : isPlain ? { degree: 1 } : { ways: Infinity };
    return match[2] === '+' ? this.atomic({ ...repeated, ...cost }) : { ...repeated, ...cost };
  }

  /** JavaScript has no atomic groups, but it never backtracks into a lookahead. */
  private atomic(inner: Translation): Translation {
    const name = `a${this.atomicGroups++}`;
    return { ...wrap(inner, `(?=(?<${name}>`, `))\\k<${name}>`), linear: undefined };
  }

  private atom(depth: number): Translation {
    const multiline = this.flags.includes('m');
    if (this.take(/[*+?]|\{(?:\d+|\d*,\d*)\}/y)) throw new SyntaxError('nothing to repeat');
    if (this.take(/\(/y)) return this.group(depth);
    if (this.take(/\[/y)) return this.set();
    if (this.take(/\./y)) return same(this.flags.includes('s') ? '[\\s\\S]' : '[^\\n]');
    if (this.take(/\^/y)) return multiline ? piece('(?<![^\\n])', '(?m:^)') : same('^');
    if (multiline && this.take(/\$/y)) return piece('(?![^\\n])', '(?m:$)');
    // Python's `$` also matches before a final newline. RE2 has to consume that, which is right only if nothing follows.
    if (this.take(/\$/y)) return piece('(?=\\n?$)', this.take(/(?=[|)$]|\s*$)/y) ? '(?:\\n?$)' : undefined);
    if (this.take(/\\A/y)) return same('^');
    if (this.take(/\\[Zz]/y)) return same('$');
    const boundary = this.take(/\\[bB]/y);
    if (boundary) return same(boundary[0]);
    const named = this.namedSet();
    if (named) return same(`[${named.negated ? '^' : ''}${named.members}]`);
    const reference = this.take(/\\(?![0-7]{3})([1-9]\d?)/y);
    return reference ? this.reference(Number(reference[1])) : literal(this.character());
  }

  private reference(group: number): Translation {
    if (group < 1 || group > this.groups.length) throw new SyntaxError('reference to an unknown group');
    return { ...piece(`\\k<g${group}>`, undefined), degree: 1 };
  }

  private group(depth: number): Translation {
    const reference = this.take(/\?P=(\w+)\)/y);
    if (reference) return this.reference(this.groups.indexOf(reference[1]) + 1);
    const global = this.take(/\?([aimsux]+)\)/y);
    if (global) {
      this.flags += global[1];
      return same('');
    }
    const body = (): Translation => {
      const inner = this.alternatives(depth + 1);
      if (!this.take(/\)/y)) throw new SyntaxError('missing ), unterminated group');
      return inner;
    };
    const look = this.take(/\?<?[=!]/y);
    if (look) return { ...wrap(body(), `(${look[0]}`, ')'), linear: undefined };
    if (this.take(/\?>/y)) return this.atomic(body());
    if (this.take(/\?:/y)) return wrap(body(), '(?:', ')');
    const scoped = this.take(/\?([aimsux]*)(?:-([imsx]+))?:/y);
    if (scoped) {
      const outer = this.flags;
      this.flags = [...(outer + scoped[1])].filter((flag) => !scoped[2]?.includes(flag)).join('');
      const ignoreCase = this.flags.includes('i');
      const inner = body();
      this.flags = outer;
      if (ignoreCase === outer.includes('i')) return wrap(inner, '(?:', ')');
      return { ...wrap(inner, ignoreCase ? '(?i:' : '(?-i:', ')'), native: undefined };
    }
    const name = this.take(/\?P?<(\w+)>/y)?.[1];
    if (name === undefined && this.take(/\?/y)) throw new SyntaxError('unknown or unsupported kind of group');
    const open = `(?<g${this.groups.push(name)}>`;
    const inner = body();
    return { ...wrap(inner, open, ')'), linear: wrap(inner, '(?:', ')').linear };
  }

  private namedSet(): { members: string; negated: boolean } | undefined {
    const letter = this.take(/\\([dswDSW])/y)?.[1];
    if (!letter) return undefined;
    const sets = this.flags.includes('a') ? ASCII_SETS : UNICODE_SETS;
    return { members: sets[letter.toLowerCase()]!, negated: letter < 'a' };
  }

  private set(): Translation {
    const negated = this.take(/\^/y) !== null;
    const members: Translation[] = [];
    do {
      if (this.at >= this.source.length) throw new SyntaxError('unterminated character set');
      // A complement cannot be spelt out inside a set, so it keeps the engines' own ASCII meaning there.
      const complement = this.take(/\\[DSW]/y);
      const named = complement ? undefined : this.namedSet();
      if (complement) members.push(same(complement[0]));
      else if (named) members.push(same(named.members));
      else {
        const from = this.character();
        const to = this.take(/-(?=[^\]])/y) ? this.character() : from;
        if (to < from) throw new SyntaxError('bad character range');
        members.push(literal(from), ...(to > from ? [same('-'), literal(to)] : []));
      }
    } while (!this.take(/\]/y));
    return wrap(join(members, ''), negated ? '[^' : '[', ']');
  }

  private character(): number {
    const hex = this.take(/\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4}))/y);
    if (hex) return parseInt(hex[1] ?? hex[2] ?? hex[3]!, 16);
    const octal = this.take(/\\([0-7]{1,3})/y);
    if (octal) return parseInt(octal[1]!, 8);
    const control = this.take(/\\([abtnvfr])/y);
    if (control) return CONTROLS[control[1]!]!;
    const plain = this.take(/\\([^A-Za-z\d])|([^\\])/uy);
    if (!plain) throw new SyntaxError(`bad escape ${this.source.slice(this.at, this.at + 2)}`);
    return (plain[1] ?? plain[2]!).codePointAt(0)!;
  }
}
