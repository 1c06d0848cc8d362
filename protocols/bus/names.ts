import { createHash } from 'node:crypto';
import type { Random } from '../runtime/random.js';

const SAFE = /^[A-Za-z0-9-]{1,63}$/;

/** Any text as one token of a subject, key or bucket name. Only hashed text has a `_`, so no two texts share a token. */
export function safeToken(text: string): string {
  if (SAFE.test(text)) return text;
  const readable = text.replace(/[^A-Za-z0-9]+/g, '-').slice(0, 40);
  return `${readable}_${createHash('sha256').update(text).digest('hex').slice(0, 16)}`;
}

export function newAddress(member: string, random: Random): string {
  return `${safeToken(member)}_${random.hex(6)}`;
}

export function isAddress(text: string): boolean {
  return /^[\w-]{1,128}$/.test(text);
}
