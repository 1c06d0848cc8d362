// A claim lives within the tightest limits of its own providers and access rules, whichever handle it has (H10, C50).
// They are written into the handle's `spec.lifespan` as plain durations, so that applying them later needs no provider.
import type { Claim, Handle, LifespanSettings, Provider } from '../../../protocols/api/resources.js';
import { instantOf } from '../../../protocols/api/time.js';
import { toTimestamp } from '../../../protocols/kubernetes/object.js';
import { Problem } from '../problems.js';
import type { Context } from '../provider/context.js';
import { governingProviders } from '../provider/entries.js';
import { limitsLifespan } from '../provider/guards.js';
import { handleDuration, lifespanMs, providerDuration, type Duration } from '../provider/lifespan.js';
import { durationsOf, firstEnd, limitOf, notBeforeStart } from './lifespan.js';

const LIMITS = ['maximum', 'relativeMaximum'] as const;

interface Sources {
  /** Providers whose settings the handle has never been held to. */
  readonly foreign: readonly Provider[];
  /** Those that it was made for. Their pool may have given it other settings. */
  readonly native?: readonly Provider[];
  readonly maxLifespan?: string;
}

/** The lifespan of `bound`, which is the unbound `warm` as it is being bound at that time. */
export function withBindingLifespan(
  context: Context,
  [warm, bound]: readonly [Handle, Handle],
  { claim, at, maxLifespan }: { claim: Claim; at: number; maxLifespan?: string },
): Handle {
  const { provider, resources = [] } = warm.spec;
  const madeFor = (provider ? [provider] : resources.map((entry) => entry.provider)).map(({ name }) => name);
  const own = governingProviders(context, claim);
  const native = own.filter(({ metadata }) => madeFor.includes(metadata.name));
  const foreign = own.filter((one) => !native.includes(one));
  const limited = tightened(context, bound, claim, { foreign, native, maxLifespan }, ['default', ...LIMITS]);
  const end = firstEnd(claim, durationsOf(context, limited, claim), at, ['default']);
  if (end !== undefined) return withLifespan(limited, { end: toTimestamp(end) });
  return maxLifespan || own.some(limitsLifespan) ? cutBack(context, limited, claim, at, at) : limited;
}

/** For a handle that is made for the claim at that time, and so has its providers' settings. */
export function withMaxLifespan(
  context: Context,
  handle: Handle,
  claim: Claim,
  at: number,
  maxLifespan?: string,
): Handle {
  if (!maxLifespan) return handle;
  return cutBack(context, tightened(context, handle, claim, { foreign: [], maxLifespan }, LIMITS), claim, at, at);
}

/** For a bound handle that gains entries. An edit must not end a running environment at once, so that one is refused. */
export function withAddedLimits(context: Context, handle: Handle, claim: Claim, sources: Sources): Handle {
  if (!sources.maxLifespan && !sources.foreign.some(limitsLifespan)) return handle;
  const { firstReady, start } = claim.status?.lifespan ?? {};
  const since = instantOf(firstReady ?? start) ?? context.now;
  const limited = cutBack(context, tightened(context, handle, claim, sources, LIMITS), claim, since, context.now);
  const { end, maximum } = limited.spec.lifespan ?? {};
  if (end === handle.spec.lifespan?.end || instantOf(end)! > context.now) return limited;
  const message = `The entry is not added: it allows a lifespan of ${maximum}, and the claim has lasted longer already`;
  throw new Problem('InvalidSpec', message);
}

function tightened(
  context: Context,
  handle: Handle,
  claim: Claim,
  { foreign, native = [], maxLifespan }: Sources,
  settings: readonly (keyof LifespanSettings)[],
): Handle {
  const changes: LifespanSettings = {};
  for (const setting of settings) {
    const stored = handle.spec.lifespan?.[setting];
    const durationsBy = (providers: readonly Provider[]): Duration[] =>
      providers.flatMap((provider) => providerDuration(context, provider, setting, claim) ?? []);
    const differing = ({ spec }: Provider): boolean => spec.lifespan?.[setting] !== stored;
    const imposed = durationsBy(foreign);
    if (maxLifespan && setting === 'maximum') imposed.push({ text: maxLifespan, ms: lifespanMs(maxLifespan)! });
    // A pool may choose its own default, though not its own limits.
    const own = shortest([...imposed, ...(setting === 'default' ? [] : durationsBy(native.filter(differing)))]);
    if (!own) continue;
    const current = handleDuration(context, handle, setting, claim);
    if (!current || own.ms < current.ms) changes[setting] = own.text;
    // A template could give more later, for a claim with other annotations.
    else if (imposed.length > 0 && setting !== 'default') changes[setting] = current.text;
  }
  return Object.keys(changes).length > 0 ? withLifespan(handle, changes) : handle;
}

function cutBack(context: Context, handle: Handle, claim: Claim, since: number, now: number): Handle {
  const limits = durationsOf(context, handle, claim, LIMITS);
  const limit = limitOf(limits, notBeforeStart(claim, since), notBeforeStart(claim, now));
  const isWithin = !limit || (instantOf(handle.spec.lifespan?.end) ?? Infinity) <= limit.at;
  return isWithin ? handle : withLifespan(handle, { end: toTimestamp(limit.at) });
}

const shortest = (durations: readonly Duration[]): Duration | undefined => durations.toSorted((a, b) => a.ms - b.ms)[0];

function withLifespan(handle: Handle, changes: Handle['spec']['lifespan']): Handle {
  return { ...handle, spec: { ...handle.spec, lifespan: { ...handle.spec.lifespan, ...changes } } };
}
