import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';

/** The CRDs that ship with the package. */
export function shippedCrds<T>(): T[] {
  const folder = join(dirname(createRequire(import.meta.url).resolve('poolkeeper/package.json')), 'deploy', 'crds');
  return readdirSync(folder)
    .filter((file) => /^resource\w+\.yaml$/.test(file))
    .map((file) => parse(readFileSync(join(folder, file), 'utf8')) as T);
}
