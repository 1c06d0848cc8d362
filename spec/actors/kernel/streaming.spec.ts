import { describe, expect, it } from 'vitest';
import { SharedStrings } from '../../../actors/kernel/shared-strings.js';
import { Store } from '../../../actors/kernel/store.js';
import { KubernetesClient } from '../../../protocols/kubernetes/client.js';
import type { Transport } from '../../../protocols/kubernetes/transport.js';
import { nextTurn } from '../../../protocols/runtime/clock.js';
import { SECOND, THING, thingProvider, World } from '../../support/world.js';

function withThings(count: number) {
  const world = new World();
  for (let index = 0; index < count; index++)
    world.server.create({ ...THING, metadata: { name: `t${index}`, namespace: 'things' } });
  const { api, transport, kernel } = world.boot();
  return { world, api, transport, runtime: kernel.runtime };
}

describe('a long list', () => {
  it('R62 reaches a store page by page, which is loaded only at its end', async () => {
    const { world, api, transport, runtime } = withThings(1100);
    transport.intercept = ({ verb }) => (verb === 'list' ? { delayMs: SECOND } : undefined);
    const store = new Store(api, runtime, { kind: THING });
    store.start();
    const seen: unknown[] = [];
    while (seen.length < 3) seen.push((await world.advance(SECOND + 10), [store.size, store.isLoaded]));
    expect(seen).toEqual([
      [500, false],
      [1000, false],
      [1100, true],
    ]);
  });

  it.each([
    [20, 1],
    [40, 'NoAnswer'],
  ])('R62 that takes 80 s, with a piece every %i s, gives %s', async (gapSeconds, expected) => {
    const { world, transport, runtime } = withThings(1);
    transport.intercept = ({ verb }) => (verb === 'list' ? { replyDelayMs: 80 * SECOND } : undefined);
    const trickling: Transport = {
      stream: (request, listener) => transport.stream(request, listener),
      closeIdle: () => {},
      request(request, listener) {
        for (let at = gapSeconds; at < 80; at += gapSeconds)
          world.clock.after(at * SECOND, () => listener.progressed?.());
        return transport.request(request, listener);
      },
    };
    const listing = new KubernetesClient(trickling, runtime, { retries: 0 }).list(THING);
    const outcome = listing.then(
      ({ length }) => length,
      ({ reason }) => reason,
    );
    await world.advance(81 * SECOND);
    expect(await outcome).toBe(expected);
  });
});

it('a supervisor takes over many handles in slices', async () => {
  const world = new World();
  const { names } = world.settings;
  const create = (kind, name, spec, namespace = 'poolboy') =>
    world.server.create({ ...names.kinds[kind], metadata: { name, namespace }, spec });
  create('provider', 'thing', thingProvider());
  const resources = [{ provider: names.reference('provider', 'thing') }];
  for (let index = 0; index < 1200; index++) create('handle', `guid-${index}`, { resources });
  const { kernel, metrics, group } = (world.replica = world.boot());
  // Only the supervisor is to run, not 1,200 handles.
  group.owns = (shardKey) => shardKey === 'supervisor';
  void kernel.start();
  const settling = world.clock.settle();
  const sizes = new Set<number>();
  for (let turn = 0; turn < 200 && !sizes.has(1200); turn++, await nextTurn())
    sizes.add(Number(/^poolkeeper_unbound_handles (\d+)/m.exec(await metrics.scrape())?.[1] ?? 0));
  await settling;
  expect([...sizes].filter(Boolean)).toEqual([500, 1000, 1200]);
});

it('sharing strings changes no object', () => {
  const text = '{"__proto__":"a string that is long","list":[null,"a string that is long",{"n":1}],"short":"s"}';
  const strings = new SharedStrings();
  for (const object of [JSON.parse(text), JSON.parse(text), Object.freeze(JSON.parse(text))]) {
    strings.shareIn(object);
    expect(JSON.stringify(object)).toBe(text);
  }
});
