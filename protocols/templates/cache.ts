/** What was parsed from a source text. Tenants write sources, so it is bounded: the oldest entries leave first. */
export class SourceCache<T> {
  private readonly entries = new Map<string, T>();
  private characters = 0;

  constructor(
    private readonly mostEntries = 4096,
    private readonly mostCharacters = 1 << 19,
  ) {}

  get(source: string, parse: (source: string) => T): T {
    if (source.length > this.mostCharacters / 4) return parse(source);
    const known = this.entries.get(source);
    if (known !== undefined) return known;

    // A slice of a string keeps the whole alive, so what is kept comes from a copy.
    const copy = structuredClone(source);
    const parsed = parse(copy);
    this.entries.set(copy, parsed);
    this.characters += copy.length;
    for (const oldest of this.entries.keys()) {
      if (this.entries.size <= this.mostEntries && this.characters <= this.mostCharacters) break;
      this.entries.delete(oldest);
      this.characters -= oldest.length;
    }
    return parsed;
  }
}
