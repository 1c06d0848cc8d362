// Sets of seats' indexes are stored as a Job stores its completed ones: `0-2,4`.
import { MAX_SEATS } from '../../../protocols/api/claim-set.js';

export function indexesIn(text: string | undefined): Set<number> {
  const indexes = new Set<number>();
  for (const [, first, last = first] of text?.matchAll(/(\d+)(?:-(\d+))?/g) ?? [])
    for (let index = Number(first); index <= Math.min(Number(last), MAX_SEATS - 1); index++) indexes.add(index);
  return indexes;
}

export function textOfIndexes(indexes: Iterable<number>): string {
  const runs: [first: number, last: number][] = [];
  for (const index of [...new Set(indexes)].sort((a, b) => a - b)) {
    const run = runs.at(-1);
    if (run?.[1] === index - 1) run[1] = index;
    else runs.push([index, index]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join();
}
