// From bytes to text, whichever editor or shell saved them. Line numbers stay what that editor shows.
import { Malformed } from './manifest.js';

export function decode(bytes: Uint8Array): string {
  const mark = Buffer.from(bytes.subarray(0, 2)).toString('hex');
  if (mark === '1f8b' || mark === '504b') throw new Malformed(1, 'this is a compressed file; unpack it first');
  // Windows PowerShell's `>` writes UTF-16.
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
  // Files joined with `cat` keep their byte-order marks.
  const text = new TextDecoder(encoding)
    .decode(bytes)
    .replace(/\r\n?/g, '\n')
    .replace(/^\ufeff/gm, '');

  const refuse = (pattern: RegExp, message: string) => {
    const at = text.search(pattern);
    if (at >= 0) throw new Malformed(text.slice(0, at).split('\n').length, message);
  };
  refuse(/\0/, 'this is binary data, or UTF-16 with no byte-order mark; save it as UTF-8');
  try {
    new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    refuse(/\ufffd/, `this is not valid ${encoding.toUpperCase()}; save the file as UTF-8`);
  }
  refuse(/^```/m, 'this is a Markdown code fence; remove it');
  refuse(/^<{7} /m, 'this is an unresolved merge conflict');
  return text;
}

/** Where each value ends, if the text is several JSON values in a row, as `jq` prints them. Otherwise empty. */
export function jsonStreamEnds(text: string): number[] {
  if (!/^\s*[{[]/.test(text)) return [];
  const ends: number[] = [];
  let depth = 0;
  let inString = false;
  for (let at = 0; at < text.length; at++) {
    const character = text[at]!;
    if (inString && character === '\\') at++;
    else if (character === '"') inString = !inString;
    if (inString || !/\S/.test(character)) continue;
    if (character === '{' || character === '[') depth++;
    else if (depth === 0) return [];
    else if ((character === '}' || character === ']') && --depth === 0) ends.push(at + 1);
  }
  return ends.length > 1 && depth === 0 ? ends : [];
}
