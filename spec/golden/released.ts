// The files in released/ hold what commit 09f9a9f stores and sends. Running installations depend on those values, so
// nothing rewrites them: when a golden spec fails, mend the code. Added fields and names fail no spec here.
import { readFileSync } from 'node:fs';

export function released(name: string): any {
  return JSON.parse(readFileSync(new URL(`released/${name}.json`, import.meta.url), 'utf8'));
}
