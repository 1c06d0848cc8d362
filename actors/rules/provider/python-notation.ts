// Schema errors show values as Python prints them, and clients match on that text (P16).
import type { Json } from '../../../protocols/json/value.js';
import { shorten } from '../../../protocols/runtime/text.js';

const MAX_LENGTH = 2000;
const ESCAPES: Record<string, string> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t', ' ': ' ' };

/** A value in Python's notation, cut short if it is very long. */
export function show(value: Json): string {
  return shorten(write(value, MAX_LENGTH), MAX_LENGTH);
}

/** Stops soon after `room` characters, which bounds the depth too. */
function write(value: Json, room: number): string {
  if (value === null) return 'None';
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'string') return quote(value.slice(0, MAX_LENGTH));
  if (typeof value === 'number') {
    if (value === 0 || Math.abs(value) >= 1e-4) return String(value);
    return value.toExponential().replace(/e-(\d)$/, 'e-0$1');
  }
  const isList = Array.isArray(value);
  let text = '';
  for (const key of isList ? value.keys() : Object.keys(value).sort()) {
    if (text.length >= room) break;
    text += (text ? ', ' : '') + (isList ? '' : `${write(key, room)}: `);
    text += write((value as Record<string | number, Json>)[key]!, room - text.length - 1);
  }
  return isList ? `[${text}]` : `{${text}}`;
}

function quote(text: string): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(/[\\\p{C}\p{Z}]/gu, (character) => {
    const hex = character.codePointAt(0)!.toString(16);
    const [prefix, digits] = hex.length <= 2 ? ['x', 2] : hex.length <= 4 ? ['u', 4] : ['U', 8];
    return ESCAPES[character] ?? `\\${prefix}${hex.padStart(digits, '0')}`;
  });
  return mark + escaped.replaceAll(mark, `\\${mark}`) + mark;
}
