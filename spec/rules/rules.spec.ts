import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { definitionsIn, isId, undefinedIn } from './ids.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const FOLDERS = ['actors', 'bootstrap', 'deploy', 'docs', 'protocols', 'spec'];
/** Drawings, whose paths look like ids; corpora; what is installed; and the samples below. */
const UNREAD = /\.(svg|png|gif|jsonl|tgz|gz)$|(^|\/)(node_modules|package-lock\.json)$|^spec\/rules\/rules\.spec\.ts$/;

function filesIn(folder: string): string[] {
  return readdirSync(join(ROOT, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = folder ? `${folder}/${entry.name}` : entry.name;
    if (UNREAD.test(path)) return [];
    if (entry.isDirectory()) return folder || FOLDERS.includes(path) ? filesIn(path) : [];
    return entry.isFile() && entry.name !== '.git' ? [path] : [];
  });
}

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');

describe('the numbered rules', () => {
  const files = filesIn('');
  const definitions = files
    .filter((path) => /^spec\/rules\/.*\.md$/.test(path))
    .flatMap((path) => definitionsIn(read(path)).map(({ id, line }) => ({ id, place: `${path}:${line}` })));
  const defined = new Set(definitions.map(({ id }) => id));

  it('define each id once', () => {
    const repeated = definitions.filter((one) => definitions.some((other) => other !== one && other.id === one.id));
    expect(repeated).toEqual([]);
  });

  it('use only prefixes whose citations are checked', () => {
    expect(definitions.filter(({ id }) => !isId(id))).toEqual([]);
  });

  it('define every id that is cited', async () => {
    expect(FOLDERS.filter((folder) => !files.some((path) => path.startsWith(`${folder}/`)))).toEqual([]);
    const faults = [];
    for (const path of files) {
      for (const { id, line } of await undefinedIn(path, read(path), defined)) faults.push(`${path}:${line}: ${id}`);
    }
    expect(faults, 'Define these in spec/rules, or put a word that is no id in backticks').toEqual([]);
  });
});

describe('reading ids', () => {
  const found = async (path: string, text: string) =>
    (await undefinedIn(path, text, new Set(['C3', 'C6']))).map(({ id }) => id).join(' ');

  it('takes a definition from the start of a paragraph, an item or a row, and from nowhere else', () => {
    const page = '**C1** a\n- **C2** See **C9**.\n  C8 too.\n\n| D1 | C7 |\n| **Q4** | b |\n| C5 or C6 | c |';
    expect(definitionsIn(page).map(({ id, line }) => `${id}@${line}`)).toEqual(['C1@1', 'C2@2', 'D1@5', 'Q4@6']);
  });

  it.each([
    ['a.ts', 'run(); // because (C3, PL9) [D7].', 'PL9 D7'],
    ['a.ts', '/** H2. */\nfunction f() {\n  /* S3 */\n}\n// I7', 'H2 S3 I7'],
    ['a.ts', "const url = 'http://a'; // H2/H4", 'H2 H4'],
    ['a.ts', '// C3 to\n// C6', 'C4 C5'],
    ['a.ts', "it('R1 R2 works', () => {});", 'R1 R2'],
    ['a.ts', "describe.skipIf(slow)('keeps Q1', () => it.each(['S3'])(`R1 ${a} R2`, () => 'H2'));", 'Q1 R1 R2'],
    ['a.mjs', "fail(`I7: ${name} leaked`, 'it is bound (H1, H2)');", 'I7 H1 H2'],
    ['a.md', 'C3 to C6', 'C4 C5'],
    ['a.md', 'C3-C6, C3–5 and C6..C7', 'C4 C5 C4 C5 C7'],
    ['a.md', 'from C9 to C3, or C6 to H1, or C3 to 60 s', 'C9 H1'],
    ['a.md', "_K1_, **K2** and K3's", 'K1 K2 K3'],
    ['a.yaml', 'gpu: H100 # O1\ndescription: As O2 says', 'O1 O2'],
    ['Containerfile', '# O3', 'O3'],
  ])('finds the citations in %s: %j', async (path, text, ids) => {
    expect(await found(path, text)).toBe(ids);
  });

  it.each([
    ['a.ts', "const [T1, store] = [/H2/, 'an S3 bucket // H2'];"],
    ['a.ts', "it('works', () => expect(`S3 ${T1} H2`).toBe('S3'));"],
    ['a.md', 'RE2, aH2, H2O, %C9, 2031-W01-3, A_H2, `H100` and https://example.com/S3'],
    ['a.md', 'sha512-q8Zr/H2+kT0aXw9/S3/mNpL7vYc=='],
    ['a.yaml', 'gpu: H100\nstores:\n  - S3\nother: ["H2"]'],
  ])('sees none in %s: %j', async (path, text) => {
    expect(await found(path, text)).toBe('');
  });

  it('says on which line it is', async () => {
    expect(await undefinedIn('a.ts', 'f(`\n\n`);\n// H2', new Set())).toEqual([{ id: 'H2', line: 4 }]);
  });
});
