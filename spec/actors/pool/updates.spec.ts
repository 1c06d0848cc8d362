import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Shape } from '../../../actors/rules/pool/build-hash.js';
import { diff } from '../../../protocols/json/diff.js';
import { DOMAIN, MINUTE, SECOND, THING } from '../../support/world.js';
import { namesOf, Stock } from './stock.js';

const IMAGE = { override: { spec: { image: 'v2' } } };
const overriding = (spec: object, more: object = {}) => ({
  override: { ...THING, metadata: { name: 'thing-{{ guid }}', namespace: 'things' }, spec },
  ...more,
});
const filters = (...paths: string[]) => ({ updateFilters: paths.map((pathMatch) => ({ pathMatch })) });
const BASE = overriding(
  { image: 'v1', note: '{{ note }}', zone: '{{ zone }}' },
  { vars: { note: 'a', zone: 'a' }, ...filters('/spec/owner', '/spec/note') },
);

describe('a member is outdated', () => {
  it.each([
    ['a fixed field changes', 2, IMAGE],
    ['a fixed field is added', 2, { override: { spec: { disk: 1 } } }],
    ['a fixed field is removed', 2, { override: { spec: { image: null } } }],
    ['the definition changes, though its entries follow', 2, { template: { definition: { spec: { size: 3 } } } }],
    ['a var behind a fixed field changes', 2, { vars: { zone: 'b' } }],
    ['its object would have another name', 2, { override: { metadata: { name: 'new-{{ guid }}' } } }],
    ['an updatable field changes', 0, { vars: { note: 'b' } }],
    ['an updatable field is removed', 0, { override: { spec: { note: null } } }],
    ['a field changes and becomes updatable', 0, { ...IMAGE, ...filters('/spec/image') }],
    [
      'a filter allows only another operation',
      2,
      { ...IMAGE, updateFilters: [{ pathMatch: '/spec/image', allowedOps: ['add'] }] },
    ],
    ['only filters, checks and unused vars change', 0, { ...filters(), healthCheck: 'true', vars: { unused: 1 } }],
    ['a template changes and gives the same', 0, { override: { spec: { image: "{{ 'v' ~ 1 }}" } } }],
  ])('or not when, in the provider, %s: %i', async (_, outdated, change) => {
    const world = await Stock.open({ minAvailable: 2 }, BASE);
    await world.editProvider(change);
    expect((await world.status()).outdated).toBe(outdated);
  });

  it.each([
    ['a fixed parameter changes', 2, { provider: { parameterValues: { size: 2 } } }],
    ['a var changes, since members keep theirs', 2, { vars: { note: 'b' } }],
    ['resourceLabels change', 2, { resourceLabels: { a: 'b' } }],
    ['a parameter changes that binding brings along', 0, { provider: { parameterValues: { owner: 'ada' } } }],
    ['nothing that is built changes', 0, { vars: { unused: 1 }, preferenceScore: 1, lifespan: { default: '1h' } }],
  ])('or not when, in the pool, %s: %i', async (_, outdated, change) => {
    const world = await Stock.open({ minAvailable: 2 }, BASE);
    await world.edit(change);
    expect((await world.status()).outdated).toBe(outdated);
  });

  it('when a listed template changes or an entry is added', async () => {
    const world = await Stock.open({ provider: undefined });
    const entry = (size: number) => ({ provider: world.reference('provider', 'thing'), template: { spec: { size } } });
    await world.edit({ minAvailable: 1, resources: [entry(1)] });
    const counts: number[] = [];
    for (const resources of [[entry(2)], [entry(1)], [entry(1), entry(1)]]) {
      await world.edit({ resources });
      counts.push((await world.status()).outdated);
    }
    expect(counts).toEqual([1, 0, 1]);
  });

  it.each([
    ['jinja2', { a: "{{ '[a-z]{12}' | strgen }}", b: '{{ now(true, "%FT%TZ") }}', c: '{{ resource_handle.uid }}' }],
    ['eta', { a: '<%= Math.random() %>', b: '<%= Date.now() %>', c: '<%= String(now()) + resource_handle.uid %>' }],
  ])('never for chance, the clock or its own identity, in %s', async (style, spec) => {
    const checks = { healthCheck: undefined, readinessCheck: undefined };
    const provider = { override: { ...THING, metadata: { namespace: 'things' }, spec }, ...checks };
    const pool = { minAvailable: 2, updateStrategy: { type: 'RollingReplace' } };
    const world = await Stock.open(pool, { ...provider, template: { enable: true, style } }, { etaEnabled: true });
    const before = namesOf(world.list(THING));
    await world.advance(MINUTE);
    await world.restart();
    expect([before.length, namesOf(world.list(THING))]).toEqual([2, before]);
    await world.editProvider(IMAGE);
    await world.advance(MINUTE);
    expect(world.list(THING).map(({ spec }) => spec.image)).toEqual(['v2', 'v2']);
    expect(world.server.count({ verb: 'create', resource: 'things' })).toBe(4);
  });

  it('by its sources, when the override needs a real linked object', async () => {
    const link = { name: 'base', templateVars: [{ name: 'base', from: '/metadata' }] };
    const spec = { parent: '{{ base.name.upper() }}', zone: '{{ zone }}', note: '{{ note }}' };
    const world = await Stock.open({}, { ...BASE, ...overriding(spec), linkedResourceProviders: [link] });
    await world.create('provider', 'base', { override: { ...THING, metadata: { namespace: 'things' } } });
    await world.edit({ minAvailable: 1 });
    expect(world.list(THING)).toHaveLength(2);
    await world.editProvider({ vars: { note: 'b' } });
    expect((await world.status()).outdated).toBe(0);
    await world.editProvider({ vars: { zone: 'b' } });
    expect((await world.status()).outdated).toBe(1);
  });

  it('not for an object that is made only when it is bound', async () => {
    const world = await Stock.open({ minAvailable: 1 }, { resourceRequiresClaim: true });
    await world.editProvider(IMAGE);
    expect((await world.status()).outdated).toBe(0);
  });

  it('though Poolboy made it and the change came while the operator was down', async () => {
    const world = await Stock.open({ minAvailable: 1 });
    await world.patch(world.warm()[0], { metadata: { annotations: { [`${DOMAIN}/build`]: null } } });
    expect((await world.status()).outdated).toBe(0);
    await world.stop();
    await world.editProvider(IMAGE);
    await world.start();
    expect((await world.status()).outdated).toBe(1);
    await world.delete(world.warm()[0]);
    expect(await world.status()).toSatisfy(({ outdated, assumedBuild }) => outdated === 0 && !assumedBuild);
  });

  it("by a stamp that agrees with the update filters' view of a diff", () => {
    const leaf = fc.constantFrom(1, 2, 'x', null);
    const part = fc.dictionary(fc.constantFrom('a', 'b'), fc.oneof(leaf, fc.array(leaf, { maxLength: 2 })));
    const body = fc.record({ fixed: fc.oneof(fc.constant({}), part), free: part });
    const permits = ({ path }) => path.startsWith('/free/');
    const agrees = fc.property(body, body, (before: any, after: any) => {
      const isReachable = new Shape(after, permits).isReachableFrom(new Shape(before, permits).hash);
      expect(isReachable).toBe(diff(before, after).every(permits));
    });
    fc.assert(agrees, { seed: 7, numRuns: 500 });
  });

  it('by one hash, if its definition is very large', () => {
    const shape = (fixed: number, free: number) =>
      new Shape({ list: Array(2000).fill(fixed), free }, ({ path }) => path === '/free');
    const { hash } = shape(1, 1);
    expect([hash.length, shape(1, 2).isReachableFrom(hash), shape(2, 1).isReachableFrom(hash)]).toEqual([
      11,
      true,
      false,
    ]);
  });
});

describe('updateStrategy', () => {
  const rolling = (maxUnavailable?: number | string) => ({
    updateStrategy: { type: 'RollingReplace', maxUnavailable },
  });
  const ready = (world: Stock) =>
    world.warm().filter(({ status, metadata }) => status?.ready && !metadata.deletionTimestamp);
  const images = (world: Stock) => world.warm().map((handle) => world.objectOf(handle).spec.image);

  async function rollOut(world: Stock) {
    const seen = { ready: world.track(() => ready(world).length), all: world.track(() => world.list('handle').length) };
    await world.editProvider(IMAGE);
    let rounds = 0;
    for (; ready(world).length < world.warm().length && rounds < 20; rounds++) await world.finish();
    return { rounds, floor: seen.ready.least, most: seen.all.most };
  }

  it('Keep only counts, and ranks as ever', async () => {
    const world = await Stock.filled({ minAvailable: 1, updateStrategy: { type: 'Keep' } });
    const [old] = world.warm();
    await world.editProvider(IMAGE);
    await world.grow(1);
    await world.finish();
    await world.status();
    expect(world.condition(world.pool, 'UpToDate')).toMatchObject({ status: 'False', reason: 'Kept' });
    expect(world.handleOf(await world.claim('a')).metadata.name).toBe(old.metadata.name);
  });

  it.each([
    [undefined, 4, 3],
    [2, 2, 2],
    ['60%', 2, 2],
    ['1%', 4, 3],
    [0, 4, 4],
  ])('RollingReplace with maxUnavailable %s takes %i rounds and keeps %i ready', async (limit, rounds, floor) => {
    const world = await Stock.filled({ minAvailable: 4, ...rolling(limit) });
    const bound = world.handleOf(await world.claim('a'));
    await world.finish();
    expect(await rollOut(world)).toMatchObject({ rounds, floor });
    expect(images(world)).toEqual(Array(4).fill('v2'));
    expect(world.fresh(bound)).toEqual(bound);
    expect((await world.status()).replacementsDue).toBeUndefined();
    expect(world.condition(world.pool, 'UpToDate').status).toBe('True');
  });

  it.each([1, 0])('keeps the size that a scaling gave the pool, with maxUnavailable %i', async (limit) => {
    const world = await Stock.open({ minAvailable: 2, ...rolling(limit) });
    await world.scale('more', 2);
    await world.finish();
    expect((await rollOut(world)).floor).toBe(4 - limit);
    expect(images(world)).toEqual(Array(4).fill('v2'));
  });

  it('works within a cap that holds the pool below its minimum', async () => {
    const world = await Stock.filled({ minAvailable: 4, maxTotal: 4, ...rolling() });
    for (const name of ['a', 'b']) await world.claim(name);
    expect(await rollOut(world)).toEqual({ rounds: 2, floor: 1, most: 4 });
    expect(images(world)).toEqual(['v2', 'v2']);
  });

  it('says so when there is no room to build ahead', async () => {
    const world = await Stock.filled({ minAvailable: 1, maxTotal: 2, ...rolling(0) });
    await world.claim('a');
    await world.finish();
    await world.editProvider(IMAGE);
    await world.status();
    expect(world.condition(world.pool, 'UpToDate').reason).toBe('NoRoom');
  });

  it('stops at the floor when the new handles never get ready, restart or not', async () => {
    const world = await Stock.filled({ minAvailable: 3, readinessTimeout: '1m', ...rolling() });
    await world.editProvider(IMAGE);
    await world.advance(10 * MINUTE);
    await world.restart();
    await world.advance(10 * MINUTE);
    expect(ready(world)).toHaveLength(2);
  });

  it('offers a current handle before an outdated one, unless only that is ready', async () => {
    const world = await Stock.filled({ minAvailable: 4, ...rolling() });
    await world.advance(SECOND);
    await world.editProvider(IMAGE);
    await world.finish();
    expect(world.objectOf(await world.claim('a')).spec.image).toBe('v2');
    expect(world.objectOf(await world.claim('b')).spec.image).toBeUndefined();
  });

  it('renders no template for counting, while the pool and its provider stay as they are', async () => {
    const world = await Stock.filled({ minAvailable: 20 });
    await world.editProvider(IMAGE);
    await world.edit({ maxUnready: 9 });
    const { providers } = world.replica.shared;
    const definition = providers.get('poolboy/thing')!.spec.template!;
    const { definition: source } = definition;
    let reads = 0;
    Object.defineProperty(definition, 'definition', { get: () => (reads++, source) });
    for (const maxUnready of [1, 2, 3]) await world.edit({ maxUnready });
    expect([reads, (await world.status()).outdated]).toEqual([0, 20]);
  });
});
