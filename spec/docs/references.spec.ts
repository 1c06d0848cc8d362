import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';

const ROOT = new URL('../../', import.meta.url);
const PAGES = ['README.md', 'CONTRIBUTING.md', ...readdirSync(new URL('docs', ROOT)).map((name) => `docs/${name}`)];

const anchorsIn = (url) =>
  [...readFileSync(url, 'utf8').matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

describe('the manual', () => {
  it.each(['CONTRIBUTING.md', 'docs/architecture.md'])('names only files that exist in %s', (page) => {
    const text = readFileSync(new URL(page, ROOT), 'utf8');
    const paths = text.match(/(?<=^|[`\s])(\.ci|actors|bootstrap|deploy|docs|protocols|spec)\/[\w./-]*\w/gm) ?? [];
    expect(paths.length).toBeGreaterThan(5);
    expect(paths.filter((path) => !existsSync(new URL(path, ROOT)))).toEqual([]);
  });

  it.each(PAGES.filter((page) => page.endsWith('.md')))('links only to files and headings that exist in %s', (page) => {
    const base = new URL(page, ROOT);
    const prose = readFileSync(base, 'utf8').replace(/```[^]*?```|`[^`\n]*`/g, '');
    const broken = (prose.match(/(?<=\]\()[^)\s]+/g) ?? []).filter((link) => {
      const url = new URL(link, base);
      if (url.protocol !== 'file:') return false;
      return !existsSync(url) || (url.hash && !anchorsIn(url).includes(url.hash.slice(1)));
    });
    expect(broken).toEqual([]);
  });
});
