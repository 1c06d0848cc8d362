// Which of the due handlers run in this cycle (R20). Progress is written before the rest get their turn.

export interface Due {
  readonly id: string;
  readonly retries: number;
}

/** Is given the due handlers in declared order, and returns those to run now: at least one. */
export type Order = <D extends Due>(due: readonly D[]) => readonly D[];

export const allAtOnce: Order = (due) => due;

/** One handler a cycle, fewest retries first. A crash then repeats one handler at most. */
export const oneByOne: Order = (due) => due.toSorted((a, b) => a.retries - b.retries).slice(0, 1);
