import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Scenario } from './scenario.js';

const fileOf = (name: string): string => join(import.meta.dirname, name, 'scenario.ts');

export const SCENARIOS = readdirSync(import.meta.dirname)
  .filter((name) => existsSync(fileOf(name)))
  .sort();

export async function loadScenario(name: string): Promise<Scenario> {
  return (await import(fileOf(name))).default;
}
