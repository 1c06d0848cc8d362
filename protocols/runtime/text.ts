/** Cuts text in the middle so that it takes at most that many bytes of UTF-8 (R46). */
export function cutMiddle(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  const bytes = Buffer.from(text);
  const isInsideCharacter = (index: number): boolean => ((bytes[index] ?? 0) & 0xc0) === 0x80;
  let headEnd = Math.ceil((maxBytes - 3) / 2);
  let tailStart = bytes.length - (maxBytes - 3 - headEnd);
  while (isInsideCharacter(headEnd)) headEnd--;
  while (isInsideCharacter(tailStart)) tailStart++;
  return `${bytes.toString('utf8', 0, headEnd)}...${bytes.toString('utf8', tailStart)}`;
}

/** Keeps text of unknown size from swelling a status. */
export function shorten(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, limit).replace(/[\ud800-\udbff]$/, '')}...` : text;
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}
