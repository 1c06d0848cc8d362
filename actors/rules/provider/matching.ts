import type { Provider } from '../../../protocols/api/resources.js';
import { diff, type PatchOperation } from '../../../protocols/json/diff.js';
import type { JsonObject } from '../../../protocols/json/value.js';
import { cached } from './context.js';
import { merge } from './merge.js';
import { Allowance, compilePath, PatternTimeout } from './patterns.js';

/** The providers whose `match` the template already holds (P8). */
export function providersMatching(template: JsonObject, providers: Iterable<Provider>): Provider[] {
  return [...providers].filter(
    ({ spec: { match } }) => match && Object.keys(match).length > 0 && merge(template, match) === template,
  );
}

/**
 * How many ignorable differences a handle's template has from the wanted one (P10), or undefined if it does not
 * fit (P9). Values at the `generated` paths came from chance, and are no difference at all.
 */
export function fitDistance(
  provider: Provider,
  handleTemplate: JsonObject | undefined,
  wantedTemplate: JsonObject | undefined,
  generated?: readonly string[],
): number | undefined {
  const operations = differences(handleTemplate, wantedTemplate, generated);
  const allowance = new Allowance();
  return operations.every(({ path }) => isIgnored(provider, path, allowance)) ? operations.length : undefined;
}

/** The `add` and `replace` operations that keep a template from fitting. */
export function misfits(
  provider: Provider,
  handleTemplate: JsonObject | undefined,
  wantedTemplate: JsonObject | undefined,
  generated?: readonly string[],
): PatchOperation[] {
  const allowance = new Allowance();
  return differences(handleTemplate, wantedTemplate, generated).filter(
    ({ path }) => !isIgnored(provider, path, allowance),
  );
}

function differences(have: JsonObject = {}, want: JsonObject = {}, generated: readonly string[] = []) {
  return diff(have, want).filter(
    ({ op, path }) => op !== 'remove' && !generated.some((root) => path === root || path.startsWith(`${root}/`)),
  );
}

const ignoredPaths = cached((provider: Provider) =>
  (provider.spec.matchIgnore ?? []).map((source, index) => compilePath(provider, `spec.matchIgnore[${index}]`, source)),
);

function isIgnored(provider: Provider, path: string, allowance: Allowance): boolean {
  try {
    return ignoredPaths(provider).some((pattern) => pattern.test(path, allowance));
  } catch (error) {
    // In doubt the claim gets a handle of its own, which is always right.
    if (error instanceof PatternTimeout) return false;
    throw error;
  }
}
