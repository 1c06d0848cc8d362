// Parsing gives every object its own copy of each string, though most are the same in all: kinds, providers, messages.

const MOST_STRINGS = 4096;
/** V8 shares shorter ones by itself, and longer ones seldom repeat. */
const [SHORTEST, LONGEST] = [11, 256];
/** Bounds the time that one object takes. */
const MOST_VALUES = 2000;

export class SharedStrings {
  #recent = new Map<string, string>();
  #earlier = new Map<string, string>();

  /** Replaces strings in the object by equal ones that other objects hold already. */
  shareIn(object: object): void {
    const pending = [object as Record<string, unknown>];
    for (let left = MOST_VALUES; pending.length > 0;) {
      const holder = pending.pop()!;
      if (Object.isFrozen(holder) || (Array.isArray(holder) && holder.length > left)) continue;
      for (const key of Object.keys(holder)) {
        if (--left < 0) return;
        const value = holder[key];
        if (typeof value === 'object' && value) pending.push(value as Record<string, unknown>);
        else if (typeof value === 'string' && value.length >= SHORTEST && value.length <= LONGEST)
          holder[key] = this.#shared(value);
      }
    }
  }

  /** A string is forgotten when two tables have filled without it. */
  #shared(text: string): string {
    const known = this.#recent.get(text);
    if (known !== undefined) return known;
    const kept = this.#earlier.get(text) ?? text;
    if (this.#recent.size >= MOST_STRINGS) [this.#earlier, this.#recent] = [this.#recent, new Map()];
    this.#recent.set(kept, kept);
    return kept;
  }
}
