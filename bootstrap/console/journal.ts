// Numbers each change to a set of rows, so that a page can ask for what is new to it.
import { canonical } from '../../protocols/json/value.js';

/** A page that has missed more removals than this gets all rows again. */
const REMOVALS_KEPT = 2000;

export class Journal<Row> {
  #version = 1;
  readonly #rows = new Map<string, { row: Row; text: string; version: number }>();
  #removals: { key: string; version: number }[] = [];
  #forgottenUpTo = 1;

  get version(): number {
    return this.#version;
  }

  /** A version for a change that is kept elsewhere. */
  tick(): number {
    return ++this.#version;
  }

  get(key: string): Row | undefined {
    return this.#rows.get(key)?.row;
  }

  put(key: string, row: Row): void {
    const text = canonical(row);
    if (text !== this.#rows.get(key)?.text) this.#rows.set(key, { row, text, version: this.tick() });
  }

  remove(key: string): void {
    if (this.#rows.delete(key)) this.#removals.push({ key, version: this.tick() });
    if (this.#removals.length <= 2 * REMOVALS_KEPT) return;
    this.#forgottenUpTo = this.#removals.splice(0, REMOVALS_KEPT).at(-1)!.version;
  }

  since(version: number): { isWhole: boolean; rows: Row[]; removed: string[] } {
    const isWhole = !(version >= this.#forgottenUpTo && version <= this.#version);
    return {
      isWhole,
      rows: [...this.#rows.values()].flatMap((kept) => (isWhole || kept.version > version ? [kept.row] : [])),
      removed: isWhole ? [] : this.#removals.flatMap((removal) => (removal.version > version ? removal.key : [])),
    };
  }
}
