// Messages are shown to tenants. They name types, and names written in a template, but never a value from the data.

export interface Position {
  /** From 1. */
  line: number;
  /** From 1. */
  column: number;
}

export class TemplateError extends Error {
  override readonly name = 'TemplateError';
  readonly line: number;
  readonly column: number;

  constructor(
    /** The message without its location. */
    readonly reason: string,
    /** JSON Pointer to the failing string; empty when the template is that string. */
    readonly path: string,
    { line, column }: Position,
    /** If an undefined value is the cause: how the template spelled it, or empty if it has no name. */
    readonly missing?: string,
  ) {
    super(`${reason} (${path ? `at ${path}, ` : ''}line ${line}, column ${column})`);
    this.line = line;
    this.column = column;
  }
}

/** A failure on its way out of the engine. The innermost node that it passes fills in the offset. */
export class Fault extends Error {
  /** Whether the message already says which var failed. */
  namesVar = false;

  constructor(
    message: string,
    public offset?: number,
    readonly missing?: string,
  ) {
    super(message);
  }
}

export function fail(message: string, offset?: number): never {
  throw new Fault(message, offset);
}

/** The text of a foreign error could quote data, so only its kind is kept. */
export function asFault(error: unknown, offset?: number): Fault {
  if (error instanceof Fault) {
    error.offset ??= offset;
    return error;
  }
  if (error instanceof TemplateError) return new Fault(error.reason, offset, error.missing);
  if (error instanceof RangeError)
    return new Fault(error.message.includes('call stack') ? 'nesting is too deep' : 'a value is out of range', offset);
  return new Fault(`evaluation failed with ${error instanceof Error ? error.name : 'an exception'}`, offset);
}

/** Finds the positions of ascending offsets, which count every line ending as one character as the lexer does. */
export function locator(source: string): (offset: number) => Position {
  let [at, seen, line, column] = [0, 0, 1, 1];
  return (offset) => {
    for (; seen < offset && at < source.length; at++, seen++, column++) {
      if (source[at] !== '\r' && source[at] !== '\n') continue;
      if (source.startsWith('\r\n', at)) at++;
      line++;
      column = 0;
    }
    return { line, column };
  };
}

/** A name from a template's source, cut to a length that suits an event. */
export function quoted(name: string): string {
  return `'${name.length > 120 ? `${name.slice(0, 120)}...` : name}'`;
}
