import { join } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { sharedFile } from './shared.js';

const HERE = import.meta.dirname;

afterEach(() => void vi.unstubAllEnvs().restoreAllMocks());

it('gives the path of a file that is there', () => {
  expect(sharedFile('shared.ts', 'a check', HERE)).toBe(join(HERE, 'shared.ts'));
});

it.each([
  ['', HERE],
  ['true', join(HERE, 'absent')],
])('says what is skipped, with CI=%j', (ci, folder) => {
  vi.stubEnv('CI', ci);
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  expect(sharedFile('a.json', 'a check', folder)).toBeUndefined();
  expect(write.mock.calls).toEqual([[`SKIPPED: a check, because ${join(folder, 'a.json')} is missing\n`]]);
});

it('fails in CI if the folder is there and the file is not', () => {
  vi.stubEnv('CI', 'true');
  expect(() => sharedFile('a.json', 'a check', HERE)).toThrow('lacks a.json, which is needed for a check');
});
