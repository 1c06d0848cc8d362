import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  Codec,
  COMPRESS_DELAY_MS,
  Compressor,
  LONGEST_COMPRESS_DELAY_MS,
  MOST_UNCOMPRESSED,
} from '../../../actors/kernel/compressor.js';
import { Store } from '../../../actors/kernel/store.js';
import { KubernetesClient } from '../../../protocols/kubernetes/client.js';
import { silentLogger } from '../../../protocols/runtime/log.js';
import { noMetrics } from '../../../protocols/runtime/metrics.js';
import { seededRandom } from '../../../protocols/runtime/random.js';
import { MemoryApiServer } from '../../../protocols/testing/api/server.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';

describe('packing', () => {
  it.each([
    ['a lull', 1, 5000, 4000 + COMPRESS_DELAY_MS],
    ['its deadline', 1, Infinity, LONGEST_COMPRESS_DELAY_MS],
    ['enough objects', MOST_UNCOMPRESSED / 2, Infinity, COMPRESS_DELAY_MS],
  ])('waits for %s', async (_, eachSecond, untilMs, expectedMs) => {
    const clock = new ManualClock();
    const [start, packedAt] = [clock.monotonic(), [] as number[]];
    const compressor = new Compressor(clock, () => packedAt.push(clock.monotonic() - start));
    for (let ms = 0; ms < 2 * LONGEST_COMPRESS_DELAY_MS; ms += 1000) {
      if (ms < untilMs) for (let index = 0; index < eachSecond; index++) compressor.later(`${ms}/${index}`);
      await clock.advance(1000);
    }
    expect(packedAt[0]).toBe(expectedMs);
  });

  it('sees no lull while waiting objects leave, and compresses only those that stay', async () => {
    const clock = new ManualClock();
    const packed: string[] = [];
    const compressor = new Compressor(clock, (key) => packed.push(key));
    for (const key of ['a', 'b', 'stays']) compressor.later(key);
    for (const key of ['a', 'b']) {
      await clock.advance(COMPRESS_DELAY_MS - 1);
      compressor.left(key);
    }
    expect(packed).toEqual([]);
    await clock.advance(COMPRESS_DELAY_MS);
    expect(packed).toEqual(['stays']);
  });

  it('sees no lull while another store of the process is changing', async () => {
    const [clock, activity, packed] = [new ManualClock(), { changedAt: 0 }, [] as string[]];
    const [quiet, busy] = [0, 1].map(() => new Compressor(clock, (key) => packed.push(key), activity));
    quiet.later('object');
    await clock.advance(COMPRESS_DELAY_MS - 1);
    busy.later('handle');
    await clock.advance(COMPRESS_DELAY_MS - 1);
    expect(packed).toEqual([]);
    await clock.advance(1);
    expect(packed.sort()).toEqual(['handle', 'object']);
  });

  it('gives back every object as it was, whichever came first', () => {
    const object = fc.dictionary(fc.string({ unit: 'binary' }), fc.jsonValue({ stringUnit: 'binary' }));
    const property = fc.property(fc.array(object, { minLength: 1 }), (objects) => {
      const codec = new Codec();
      const compressed = objects.map((each) => codec.compress(each)!);
      expect(JSON.stringify(compressed.map((each) => codec.decompress(each)))).toBe(JSON.stringify(objects));
    });
    fc.assert(property, { seed: 8, numRuns: 50 });
  });

  it("compresses another replica's objects after a moment, and unpacks them when they are taken over", async () => {
    const runtime = { clock: new ManualClock(), random: seededRandom(1), log: silentLogger, metrics: noMetrics };
    const server = new MemoryApiServer(runtime);
    const kind = { apiVersion: 'v1', kind: 'ConfigMap' };
    const owned = new Set(['default/ours']);
    const api = new KubernetesClient(server.transport(), runtime);
    const store = new Store(api, runtime, { kind, keepsWhole: ({ key }) => owned.has(key) });
    const [, theirs] = ['ours', 'theirs'].map((name) =>
      server.create({ ...kind, metadata: { name, namespace: 'default' }, data: { é: '😀' } }),
    );
    const compressed = () => [...store.entries()].filter(({ isCompressed }) => isCompressed).map(({ key }) => key);
    store.start();
    await runtime.clock.advance(COMPRESS_DELAY_MS - 1);
    expect(compressed()).toEqual([]);
    await runtime.clock.advance(1);
    expect(compressed()).toEqual(['default/theirs']);
    expect(store.get('default/theirs')).toEqual(theirs);
    owned.add('default/theirs');
    store.recompress();
    expect(compressed()).toEqual([]);
  });
});
