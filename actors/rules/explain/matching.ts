// Why each pool's unbound handles would or would not serve a claim. The verdicts are the supervisor's own rules;
// this adds the words, and the values on both sides.
import type { Entry, Handle, Pool, Provider } from '../../../protocols/api/resources.js';
import { instantOf } from '../../../protocols/api/time.js';
import { segmentsOf, valueAt } from '../../../protocols/json/pointer.js';
import { canonical, type Json } from '../../../protocols/json/value.js';
import { isTerminating } from '../../../protocols/kubernetes/object.js';
import type { MatchRequest } from '../../../protocols/messages/supervisor.js';
import { whyUnfit } from '../matching/miss.js';
import {
  compareRanks,
  endsTooSoon,
  fitOf,
  isEligible,
  meritOf,
  preferenceFor,
  rankOf,
  originOf,
  whyClosed,
} from '../matching/ranking.js';
import { Build } from '../pool/build.js';
import { isRolling } from '../pool/limits.js';
import { memberOf, membershipOf, memberTemplateOf } from '../pool/member.js';
import { attempt } from '../problems.js';
import type { Context } from '../provider/context.js';
import { misfits } from '../provider/matching.js';
import { redactedPaths } from '../provider/state.js';
import { healthOf } from '../provider/views.js';
import { levelOf } from './pool-level.js';

/** A field that keeps a handle from matching. */
export interface Difference {
  readonly entry: string;
  readonly provider: string;
  /** JSON Pointer into the entry's template, as `matchIgnore` would name it. */
  readonly path: string;
  /** `has` is absent if the handle lacks the field, and both are if the provider redacts it. */
  readonly has?: Json;
  readonly wants?: Json;
  readonly redacted?: true;
}

export interface Fit {
  readonly matches: boolean;
  readonly reasons: string[];
  readonly differences: Difference[];
}

/** Unbound handles of which the same is true. */
export interface HandleGroup extends Fit {
  readonly names: string[];
  readonly ready: boolean;
  readonly outdated: boolean;
}

export interface PoolMatch {
  /** Null for the handles outside any pool. */
  readonly name: string | null;
  /** False if its handles are for other providers altogether. */
  readonly related: boolean;
  /** Those that match come first, and the best of them first of all. */
  readonly handles: HandleGroup[];
  /** For a pool with no unbound handle: how the next that it builds would do. */
  readonly next?: Fit;
  readonly notes: string[];
}

export interface Matching {
  /** The handle that the supervisor would offer, unless it is reserved for another claim. */
  readonly best?: string;
  readonly pools: PoolMatch[];
}

export function matchingOf(
  context: Context,
  request: MatchRequest,
  pools: readonly Pool[],
  handles: readonly Handle[],
): Matching {
  const { names, provider, now } = context;
  const unbound = handles.filter((handle) => !handle.spec.resourceClaim && !isTerminating(handle));
  const builds = new Map(pools.map((pool) => [pool.metadata.name, { pool, build: new Build(context, pool) }]));
  const isOutdated = (handle: Handle): boolean => {
    const { pool, build } = builds.get(handle.spec.resourcePool?.name ?? '') ?? {};
    return build?.isOutdated(handle, pool?.status?.assumedBuild) === true;
  };
  const isSuperseded = (handle: Handle): boolean =>
    isOutdated(handle) && isRolling(builds.get(handle.spec.resourcePool!.name)!.pool.spec);
  const ranked = unbound
    .filter((handle) => isEligible(names, provider, handle, request, now))
    .map((handle, seen) => ({
      handle,
      rank: rankOf(
        [
          preferenceFor(request, handle.spec.resourcePool?.name),
          ...fitOf(provider, handle.spec.resources ?? [], request.entries)!,
        ],
        meritOf(handle, seen, isSuperseded(handle)),
      ),
    }))
    .sort((a, b) => compareRanks(a.rank, b.rank))
    .map(({ handle }) => handle);

  const members = new Map<string | null, Handle[]>(pools.map(({ metadata }) => [metadata.name, []]));
  for (const handle of new Set([...ranked, ...unbound])) {
    const name = handle.spec.resourcePool?.name ?? null;
    if (!members.get(name)?.push(handle)) members.set(name, [handle]);
  }
  const wanted = new Set(request.entries.map((entry) => entry.provider.name));
  const matches = [...members].map(([name, own]): PoolMatch => {
    const pool = builds.get(name ?? '')?.pool;
    const next = pool && own.length === 0 ? nextOf(context, pool) : undefined;
    const entries = [...own, ...(next ? [next] : [])].flatMap(({ spec }) => spec.resources ?? []);
    const providers = [pool?.spec.provider, ...entries.map((entry) => entry.provider)];
    return {
      name,
      related:
        (request.pools ?? [request.pool]).some((one) => one === name) ||
        providers.some((one) => one && wanted.has(one.name)),
      handles: grouped(own, (handle) => ({
        ...fitTo(context, request, handle),
        ready: handle.status?.ready === true || membershipOf(names, handle)?.isUsable === true,
        outdated: isOutdated(handle),
      })),
      next: next && fitTo(context, request, next),
      notes: pool ? notesOn(context, pool, own.length) : [],
    };
  });
  const order = ({ handles }: PoolMatch): number => (handles[0]?.matches ? 0 : 1);
  return { best: ranked[0]?.metadata.name, pools: matches.sort((a, b) => order(a) - order(b)) };
}

function notesOn({ names }: Context, pool: Pool, unbound: number): string[] {
  const { state, reason, message, wanted, notes } = levelOf(names, pool, undefined);
  const isIdle = wanted === 0 && unbound === 0;
  return [
    ...(message ? [`${reason}: ${message}`] : []),
    ...(state === 'ignored' || state === 'deleting' ? [`The pool is ${state}, so it builds nothing`] : []),
    ...(isIdle ? ['Its minimum is 0, so it keeps none warm'] : []),
    ...notes,
  ];
}

/** Undefined for a pool that cannot build; its own conditions say why. */
function nextOf(context: Context, pool: Pool): Handle | undefined {
  return attempt([], () => memberOf(context, memberTemplateOf(context, pool), 'guid-xxxxx'));
}

function grouped(handles: readonly Handle[], judge: (handle: Handle) => Omit<HandleGroup, 'names'>): HandleGroup[] {
  const groups = new Map<string, HandleGroup>();
  for (const handle of handles) {
    const fit = judge(handle);
    const key = canonical(fit);
    if (!groups.get(key)?.names.push(handle.metadata.name)) groups.set(key, { names: [handle.metadata.name], ...fit });
  }
  return [...groups.values()];
}

function fitTo(context: Context, request: MatchRequest, handle: Handle): Fit {
  const { names, provider, now } = context;
  const { resources: entries = [], resourcePool, lifespan } = handle.spec;
  const isComparable = entries.every((entry, index) => entry.provider.name === request.entries[index]?.provider.name);
  const differences = isComparable
    ? entries.flatMap((entry, index) => differencesOf(context, entry, request.entries[index]!))
    : [];
  const unfit = differences.length === 0 && whyUnfit(provider, entries, request.entries);
  const reasons = [
    names.isIgnored(handle) && `labelled ${names.keys.ignore}`,
    preferenceFor(request, resourcePool?.name) < 0 &&
      `the claim asks for ResourcePool ${request.pools?.join(' or ') ?? request.pool}`,
    whyClosed(provider, originOf(handle), request),
    entries.length === 0 && 'no entries',
    healthOf(handle) === false && 'unhealthy',
    endsTooSoon(instantOf(lifespan?.end), now) && 'less than two minutes left to live',
    unfit,
  ].filter((reason): reason is string => Boolean(reason));
  return { matches: isEligible(names, provider, handle, request, now), reasons, differences };
}

function differencesOf(context: Context, entry: Entry, wanted: MatchRequest['entries'][number]): Difference[] {
  const provider = context.provider(entry.provider.name);
  const operations =
    provider && attempt([], () => misfits(provider, entry.template, wanted.template, wanted.generated));
  return (operations ?? []).map(({ path }) => ({
    entry: wanted.name ?? entry.provider.name,
    provider: entry.provider.name,
    path,
    ...(isRedacted(provider!, path)
      ? { redacted: true as const }
      : { has: valueAt(entry.template, path), wants: valueAt(wanted.template, path) }),
  }));
}

/** Whether the field is, holds or lies within one that the provider hides. This output gets pasted into tickets. */
function isRedacted(provider: Provider, pointer: string): boolean {
  const keys = segmentsOf(pointer) ?? [];
  return redactedPaths(provider).some((hidden) =>
    hidden.slice(0, keys.length).every((key, index) => key === keys[index]),
  );
}
