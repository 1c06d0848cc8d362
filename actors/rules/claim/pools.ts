// The pools that a claim names, and what their access rules and its providers' give it in a queue (C60, C65).
import type { Names } from '../../../protocols/api/names.js';
import type { PoolTerms } from '../../../protocols/api/queue.js';
import type { AccessRule, Claim, Pool } from '../../../protocols/api/resources.js';
import { cutMiddle } from '../../../protocols/runtime/text.js';
import { isCapped } from '../pool/limits.js';

/** Best first. `spec.pools` goes before the annotation. */
export function poolsNamedBy({ keys }: Names, { metadata, spec }: Claim): string[] {
  if (spec.pools?.length) return [...new Set(spec.pools)];
  const annotated = metadata.annotations?.[keys.poolName];
  return annotated ? [annotated] : [];
}

/** Names those that are not among `pools`, if there are any. */
export function missingPools(named: readonly string[], pools: readonly Pool[]): string | undefined {
  const missing = named.filter((name) => !pools.some(({ metadata }) => metadata.name === name));
  return missing.length > 0
    ? `There is no ResourcePool ${missing.map((name) => cutMiddle(name, 253)).join(' or ')}`
    : undefined;
}

/** The part of a match request that names them. A supervisor of an earlier release reads only `pool`. */
export function namingOf(pools: readonly string[]): { pool?: string; pools?: readonly string[] } {
  return { pool: pools[0], ...(pools.length > 1 && { pools }) };
}

/** Whether the pool's handles begin with one of those providers, going by names alone. */
export function buildsFor({ spec }: Pool, providers: readonly (string | undefined)[]): boolean {
  const name = spec.provider?.name ?? spec.resources?.[0]?.provider.name;
  return name !== undefined && providers.includes(name);
}

/** Only of the rules that say anything of a claim's turn. */
export function poolTermsOf(rules: readonly [pool: string, rule: AccessRule][]): Record<string, PoolTerms> | undefined {
  const terms = rules
    .filter(([, { priority, maxClaims }]) => priority !== undefined || maxClaims !== undefined)
    .map(([pool, { priority, maxClaims }]): [string, PoolTerms] => [pool, { priority, maxClaims }]);
  return terms.length > 0 ? Object.fromEntries(terms) : undefined;
}

export interface PoolChoice {
  /** Those that it takes a handle from, best first. None if it has to wait for room under their `maxClaims`. */
  readonly usable: readonly Pool[];
  /** The one that says what happens if they have none: a capped pool is waited for, and any other allows a cold build. */
  readonly home?: Pool;
  /** Those under whose rules a handle may be built for it. */
  readonly builders: readonly Pool[];
  /** Those that would be builders if its namespace had room under their `maxClaims`. */
  readonly full: readonly Pool[];
}

/** @param open the pools of a claim's list that exist and admit its namespace */
export function choosePools(
  open: readonly Pool[],
  claim: { readonly waits: boolean; readonly hasRoom: (pool: Pool) => boolean; readonly fits: (pool: Pool) => boolean },
): PoolChoice {
  const uncapped = claim.waits ? [] : open.filter((pool) => !isCapped(pool));
  const builders = uncapped.filter(claim.hasRoom);
  const full = uncapped.filter((pool) => !builders.includes(pool));
  const fitting = open.filter((pool) => (isCapped(pool) ? claim.fits(pool) : !full.includes(pool)));
  // If none fits, the first is to say why.
  const usable = fitting.length + full.length > 0 ? fitting : open.slice(0, 1);
  return { usable, home: builders[0] ?? usable.find((pool) => isCapped(pool)) ?? usable[0], builders, full };
}
