// Names in a template, and the string vars that some of them stand for.

import { step } from './budget.js';
import { isNo, isYes } from './builtins/text-filters.js';
import { typedValue } from './typing.js';
import { toText } from './values/print.js';
import { Callable, type Value, type World, isTrue } from './values/value.js';

/** A string var. It is rendered on first use, and acts as its text or as its typed value according to the use. */
export class StringVar {
  private rendered?: string;
  private typed?: Value;

  constructor(
    private readonly source: string,
    private readonly render: () => string,
  ) {}

  get text(): string {
    return (this.rendered ??= this.render());
  }

  get value(): Value {
    if (this.typed === undefined) this.typed = typedValue(this.source, this.text);
    return this.typed;
  }
}

/** What an expression gives: string vars pass unrendered through `set`, `or`, `default` and conditionals. */
export type Operand = Value | StringVar;

export const valueOf = (operand: Operand): Value => (operand instanceof StringVar ? operand.value : operand);
export const textOf = (operand: Operand): string => (operand instanceof StringVar ? operand.text : toText(operand));

export function truthOf(operand: Operand): boolean {
  if (!(operand instanceof StringVar)) return isTrue(operand);
  return isYes(operand.text) || (!isNo(operand.text) && isTrue(operand.value));
}

/** Unlike a built-in, a macro takes string vars as they are. */
export class MacroFunction extends Callable {
  constructor(
    name: string,
    readonly expand: (args: Operand[], named: ReadonlyMap<string, Operand>) => string,
  ) {
    super(name, expand);
  }
}

/** The names that a template has set, inside those that it was given. */
export class Scope {
  private names?: Map<string, Operand>;

  constructor(
    readonly world: World,
    private readonly outer: { get(name: string): Operand | undefined },
  ) {}

  get(name: string): Operand | undefined {
    step(0.125);
    const own = this.names?.get(name);
    return own === undefined ? this.outer.get(name) : own;
  }

  set(name: string, operand: Operand): void {
    step(0.5);
    (this.names ??= new Map()).set(name, operand);
  }

  inner(): Scope {
    return new Scope(this.world, this);
  }
}
