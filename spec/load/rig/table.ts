// A benchmark's figures for a person: one row each, beside its goal. Lists and requests by kind are left to the JSON.
import type { Goal } from './catalogue.js';

function rowsOf(value: unknown, path: string[]): [string, unknown][] {
  if (Array.isArray(value) || path.at(-1) === 'byKind') return [];
  if (typeof value !== 'object' || value === null) return [[path.join('.'), value]];
  return Object.entries(value).flatMap(([key, inner]) => rowsOf(inner, [...path, key]));
}

export function tableOf(figures: unknown, goals: readonly Goal[] = []): string {
  const rows = rowsOf(figures, []);
  const width = Math.max(0, ...rows.map(([path]) => path.length));
  const line = ([path, value]: [string, unknown]): string => {
    const [, relation, bound] = goals.find(([end]) => `.${path}`.endsWith(`.${end}`)) ?? [];
    const isMet = relation === 'at most' ? Number(value) <= bound! : Number(value) >= bound!;
    const verdict = relation ? `  ${isMet ? 'ok' : 'MISSED'}: ${relation} ${bound}` : '';
    return `  ${path.padEnd(width)}  ${String(value).padStart(9)}${verdict}`;
  };
  return rows.map(line).join('\n');
}
