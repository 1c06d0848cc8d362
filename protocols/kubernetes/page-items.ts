// Parsed, a page of a list can take twenty times the heap of its text. So a long page is parsed one item at a time,
// and each item may be cut down before the next is read.

/** Shorter pages are parsed in one go, which is faster. */
const LONG_PAGE = 2 ** 20;
const [QUOTE, BACKSLASH, OPEN_OBJECT, CLOSE_OBJECT, OPEN_LIST, CLOSE_LIST] = [...'"\\{}[]'].map((mark) =>
  mark.charCodeAt(0),
);

/** The page with `take` applied to each of its `items`. Throws a SyntaxError if it is not JSON. */
export function parsePage(text: string, take: (item: unknown) => unknown): unknown {
  const found = text.length > LONG_PAGE ? findItems(text) : undefined;
  const page = JSON.parse(found ? text.slice(0, found.from) + text.slice(found.to) : text) as {
    items?: unknown;
  } | null;
  if (!Array.isArray(page?.items)) return page;
  const items = found ? found.spans.map(([from, to]) => take(JSON.parse(text.slice(from, to)))) : page.items.map(take);
  return { ...page, items };
}

/** Where the inside of the outermost `items` list is, and each object in it. */
function findItems(text: string): { from: number; to: number; spans: [number, number][] } | undefined {
  const spans: [number, number][] = [];
  let [depth, from, itemFrom, key] = [0, -1, 0, ''];
  for (let at = 0; at < text.length; at++) {
    const mark = text.charCodeAt(at);
    if (mark === QUOTE) {
      const start = at;
      for (at++; at < text.length && text.charCodeAt(at) !== QUOTE; at++) if (text.charCodeAt(at) === BACKSLASH) at++;
      if (depth === 1) key = text.slice(start + 1, at);
    } else if (mark === OPEN_OBJECT || mark === OPEN_LIST) {
      depth++;
      if (depth === 2 && mark === OPEN_LIST && key === 'items') from = at + 1;
      if (depth === 3) itemFrom = at;
    } else if (mark === CLOSE_OBJECT || mark === CLOSE_LIST) {
      depth--;
      if (from >= 0 && depth === 2) spans.push([itemFrom, at + 1]);
      if (from >= 0 && depth === 1) return { from, to: at, spans };
    }
  }
  return undefined;
}
