// The shelf against H6 to H8 read literally: filter every handle, then sort them all. The model shares no code with it.
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { HandleIndex } from '../../../../actors/rules/matching/handle-index.js';
import { isEligible, isFree } from '../../../../actors/rules/matching/ranking.js';
import { handleOf, NAMES, NOW, provider, stamp } from '../../supervisor/handles.js';

const mostly = <T>(usual: T, ...others: T[]) =>
  fc.oneof({ weight: 5, arbitrary: fc.constant(usual) }, fc.constantFrom(...others));

const entries = fc.array(
  fc.record({
    name: mostly<string | undefined>(undefined, 'a', 'b'),
    provider: mostly({ name: 'box' }, { name: 'seat' }),
    template: fc.record(
      { size: mostly(1, 2), owner: mostly('x', 'y'), note: mostly('x', 'y') },
      { requiredKeys: ['size', 'owner'] },
    ),
  }),
  { minLength: 1, maxLength: 2 },
);
const NAMES_IN_USE = [...'abcdefgh'];

const handles = fc
  .record({
    name: fc.constantFrom(...NAMES_IN_USE),
    resources: fc.oneof({ weight: 12, arbitrary: entries }, fc.constant(undefined)),
    pool: mostly<string | undefined>('warm', 'other', undefined),
    preferenceScore: mostly<number | undefined>(undefined, 0, -1, 0.5),
    endsIn: mostly<number | undefined>(undefined, 119, 120, 125),
    state: fc.oneof({ weight: 3, arbitrary: fc.constant('free') }, mostly('free', 'bound', 'ignored', 'terminating')),
    ready: fc.constantFrom(true, false, undefined),
    entry: mostly<any>(
      { healthy: true },
      {},
      { healthy: false },
      { waitingFor: 'x' },
      { waitingFor: 'x', healthy: true },
      undefined,
    ),
  })
  .map(({ name, resources, pool, preferenceScore, endsIn, state, ready, entry }) =>
    handleOf(
      name,
      {
        resources,
        preferenceScore,
        resourcePool: pool && { name: pool },
        resourceClaim: state === 'bound' ? { name: 'c', namespace: 'n' } : undefined,
        lifespan: endsIn && { end: stamp(endsIn) },
      },
      {
        metadata: {
          creationTimestamp: stamp(-(NAMES_IN_USE.indexOf(name) % 3)),
          labels: state === 'ignored' ? { [NAMES.keys.ignore]: '' } : undefined,
          deletionTimestamp: state === 'terminating' ? stamp(0) : undefined,
        },
        status: { ready, resources: entry && [entry] },
      },
    ),
  );
const requests = fc.record({ entries, pool: mostly<string | undefined>(undefined, 'warm', 'other') });

function standing({ status: { resources } }: any): string {
  if (resources?.some(({ healthy }) => healthy === false)) return 'unhealthy';
  return !resources || resources.some((one) => one.waitingFor && one.healthy === undefined) ? 'unknown' : 'healthy';
}

const isIndexed = ({ spec, metadata }: any) =>
  !spec.resourceClaim && !metadata.deletionTimestamp && !metadata.labels && spec.resources !== undefined;

function qualifies(handle: any, request: any, now: number): boolean {
  const { resources, resourcePool, lifespan } = handle.spec;
  return (
    isIndexed(handle) &&
    standing(handle) !== 'unhealthy' &&
    (!request.pool || request.pool === resourcePool?.name) &&
    (!lifespan || Date.parse(lifespan.end) - now >= 120_000) &&
    resources.length <= request.entries.length &&
    resources.every(
      ({ provider, template }, i) =>
        provider.name === request.entries[i].provider.name && template.size === request.entries[i].template.size,
    )
  );
}

function keysOf(handle: any, request: any): number[] {
  const pairs = handle.spec.resources.map((has, index) => [has, request.entries[index]]);
  const differing = ([has, wants]) =>
    Object.keys(wants.template).filter((key) => has.template[key] !== wants.template[key]);
  return [
    request.entries.length - pairs.length,
    pairs.filter(([has, wants]) => has.name !== wants.name).length,
    pairs.flatMap(differing).length,
    Number(standing(handle) !== 'healthy'),
    Number(handle.status.ready !== true),
    -(handle.spec.preferenceScore ?? 0),
    Date.parse(handle.metadata.creationTimestamp),
  ];
}

/** The sort is stable, and the handles come in the order in which they were first seen. */
function sorted(all: Iterable<any>, request: any, now: number): string[] {
  return [...all]
    .filter((handle) => qualifies(handle, request, now))
    .map((handle) => ({ name: handle.metadata.name, keys: keysOf(handle, request) }))
    .sort((a, b) => a.keys.map((key, index) => key - b.keys[index]!).find((gap) => gap !== 0) ?? 0)
    .map(({ name }) => name);
}

describe('matching', () => {
  it('finds eligible exactly the handles that H6 names (H6, H7, D1, D3, D4)', () => {
    const agrees = fc.property(handles, requests, (handle, request) => {
      expect(isEligible(NAMES, provider, handle, request, NOW)).toBe(qualifies(handle, request, NOW));
    });
    fc.assert(agrees, { seed: 1, numRuns: 1500 });
  });

  it('offers handles in the order of a plain sort, through any changes and reservations (H8)', () => {
    const name = fc.constantFrom(...NAMES_IN_USE);
    const step = fc.oneof(
      { weight: 8, arbitrary: fc.record({ put: handles }) },
      fc.record({ remove: name }),
      fc.record({ hold: name }),
      fc.record({ release: name }),
      fc.record({ wait: fc.constant(2000) }),
      { weight: 3, arbitrary: fc.record({ request: requests }) },
    );
    let contests = 0;
    const agrees = fc.property(fc.array(step, { minLength: 30, maxLength: 60 }), (steps: any[]) => {
      const [index, model, held] = [new HandleIndex(), new Map<string, any>(), new Set<string>()];
      let now = NOW;
      for (const { put, remove, hold, release, wait = 0, request } of steps) {
        now += wait;
        if (put && isFree(NAMES, put)) index.put(put);
        else if (put || remove) index.remove(remove ?? put.metadata.name);
        if (put && isIndexed(put)) model.set(put.metadata.name, put);
        else if (put || remove) [model, held].forEach((set) => set.delete(remove ?? put.metadata.name));
        if (model.has(hold)) held.add(hold);
        if (hold) index.hold(hold);
        if (held.delete(release)) index.release(release);
        if (!request) continue;
        const offered: string[] = [];
        for (let offer; (offer = index.best(provider, request, now)); index.hold(offer.name)) offered.push(offer.name);
        offered.forEach((one) => index.release(one));
        expect(offered).toEqual(sorted(model.values(), request, now).filter((one) => !held.has(one)));
        if (offered.length > 1) contests++;
      }
      expect(index.size).toBe(model.size);
    });
    fc.assert(agrees, { seed: 2, numRuns: 300 });
    expect(contests).toBeGreaterThan(200);
  });
});
