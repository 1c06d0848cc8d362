import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';

it('has a spec for each of the 61 rules of the kernel', () => {
  const files = ['.', '../framework'].flatMap((folder) =>
    readdirSync(join(import.meta.dirname, folder), { recursive: true, encoding: 'utf8' }).map((f) => join(folder, f)),
  );
  const titles = files
    .filter((file) => file.endsWith('.spec.ts'))
    .flatMap((file) => [...readFileSync(join(import.meta.dirname, file), 'utf8').matchAll(/\(\s*['"`]((?:R\d+ )+)/g)]);
  const cited = new Set(titles.flatMap(([, ids]) => ids.split(' ')));
  expect(Array.from({ length: 61 }, (_, index) => `R${index + 1}`).filter((id) => !cited.has(id))).toEqual([]);
});
