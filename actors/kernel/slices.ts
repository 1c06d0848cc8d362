import { nextTurn } from '../../protocols/runtime/clock.js';

const SLICE = 500;

/**
 * Visits the items, the first slice at once, and lets the event loop turn between slices. Taking over 100,000 objects
 * in one go would stop the heartbeats for long enough to count as dead. Slices go by count so that a seed replays.
 */
export async function inSlices<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
  let visited = 0;
  for (const item of items) {
    if (visited++ % SLICE === 0 && visited > 1) await nextTurn();
    visit(item);
  }
}
