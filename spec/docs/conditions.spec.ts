import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { REASONS } from '../../protocols/api/reasons.js';

const page = readFileSync(new URL('../../docs/conditions.md', import.meta.url), 'utf8');
const rows = [...page.matchAll(/^\| `(\w+)` \|(.*)\|$/gm)].map(([, reason, rest]) => ({
  reason,
  cells: rest!.split('|').filter((cell) => cell.trim()),
}));

describe('docs/conditions.md', () => {
  it('lists every reason once, and no other', () => {
    expect(rows.map(({ reason }) => reason).sort()).toEqual([...REASONS].sort());
  });

  it('says of each where it appears, what it means and what to do', () => {
    expect(rows.filter(({ cells }) => cells.length !== 3)).toEqual([]);
  });
});
