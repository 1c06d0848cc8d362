import { describe, expect, it } from 'vitest';
import type { StreamListener } from '../../../protocols/kubernetes/transport.js';
import { at, Mirror, setUp, WIDGET, widget } from './support.js';

const WATCH = { verb: 'watch' } as const;

async function watching(options?: Parameters<typeof setUp>[0], kind = WIDGET) {
  const world = setUp(options);
  world.server.create(widget('a'));
  const mirror = new Mirror();
  const watch = world.api.watch(kind, {}, mirror);
  expect(mirror.calls).toEqual([]);
  await world.clock.advance(2000);
  const watches = () => world.wire.sent.filter(({ query }) => query?.watch);
  /** Ends the running watch, and hands each later one to `play`. */
  const takeOver = (play: (listener: StreamListener) => unknown) => {
    world.wire.script = ({ query }, listener) => {
      if (query?.watch) queueMicrotask(() => play(listener));
      return Boolean(query?.watch);
    };
    world.line.closeWatches();
  };
  return { ...world, mirror, watch, watches, takeOver };
}

const line = (type: string, object: object) => `${JSON.stringify({ type, object })}\n`;

describe('a watch', () => {
  it("R63: lists, then watches from the list's version with bookmarks, and not by watch-list", async () => {
    const { mirror, server, watches } = await watching();
    const { resourceVersion } = server.get(at('a'))!.metadata;
    const timeoutSeconds = expect.stringMatching(/^[345]\d\d$/);
    expect(watches()[0]!.query).toEqual({
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion,
      timeoutSeconds,
    });
    expect(mirror.calls).toEqual(['listing', 'listed 1']);
  });

  it('R63, R68: joins split lines, and resumes from a bookmark, whose version is opaque', async () => {
    const { mirror, clock, takeOver, watches } = await watching();
    const text =
      line('ADDED', widget('b')) + '\n' + line('BOOKMARK', { metadata: { resourceVersion: '0x9007199254740993' } });
    takeOver((listener) => {
      listener.opened();
      for (const chunk of text.match(/.{1,7}/gs)!) listener.data(chunk);
      listener.data('{"type":"ADD');
      listener.ended();
    });
    await clock.advance(250);
    expect(watches()[2]!.query!.resourceVersion).toBe('0x9007199254740993');
    expect(new Set(mirror.calls.slice(2))).toEqual(new Set(['ADDED b']));
  });

  it('R64: resumes 0.1 s after a routine end, on one connection and without a list', async () => {
    const { mirror, clock, server, line, watches } = await watching();
    line.closeWatches();
    server.create(widget('b'));
    await clock.advance(3_600_000);
    expect(watches()[1]!.at).toBe(2100);
    expect(mirror.calls).toEqual(['listing', 'listed 1', 'ADDED b']);
    expect(line.openWatches).toBe(1);
    expect(watches().length).toBeLessThan(15);
    expect(server.count({ resource: 'discovery' })).toBeLessThanOrEqual(2);
  });

  it('R64: backs off from instant closes, and says so', async () => {
    const { mirror, clock, takeOver, wire } = await watching();
    takeOver((listener) => [listener.opened(), listener.ended()]);
    await clock.advance(60_000);
    expect(wire.sent.length).toBeLessThan(22);
    expect(new Set(mirror.calls.slice(2))).toEqual(new Set(['trouble NoAnswer']));
    wire.script = () => false;
    await clock.advance(11_000);
    expect(mirror.error).toBeUndefined();
  });

  it('R64: never gives up, whatever the errors', async () => {
    const { mirror, clock, line, server, watch, watches } = await watching();
    const mend = line.fail(WATCH, { refuse: 500 }, Infinity);
    line.closeWatches();
    await clock.advance(3_600_000);
    expect([watch.isAlive, mirror.error?.code]).toEqual([true, 500]);
    expect(watches().length).toBeLessThan(450);
    server.create(widget('b'));
    mend();
    await clock.advance(10_000);
    expect(mirror.calls.slice(-2)).toEqual(['recovered', 'ADDED b']);
  });

  it.each(['event', 'status', 'too large', 'compaction'])(
    'R65: lists again, quietly, after expiry by %s',
    async (how) => {
      const { mirror, clock, line, server, wire, takeOver, counted } = await watching();
      line.silenceWatches();
      server.delete(at('a'));
      if (how === 'event') line.expireWatches();
      else if (how === 'too large') {
        takeOver((listener) => {
          wire.script = () => false;
          listener.answered({ code: 504, body: '{"message":"Timeout: Too large resource version: 9, current: 3"}' });
        });
      } else {
        if (how === 'status') line.fail(WATCH, { refuse: 410 });
        else server.compact();
        line.closeWatches();
      }
      await clock.advance(300);
      expect(mirror.calls.slice(2)).toEqual(['listing', 'listed 0']);
      expect(counted).toContain('poolkeeper_watch_restarts_total Widget expired');
    },
  );

  it('R65: does not list in a storm when every watch expires at once', async () => {
    const { clock, server, takeOver } = await watching();
    takeOver((listener) => [listener.opened(), listener.data(line('ERROR', { code: 410 }))]);
    await clock.advance(60_000);
    expect(server.count({ verb: 'list' })).toBeLessThan(17);
  });

  it('R66: reconnects after 70 s of silence, and misses nothing', async () => {
    const { mirror, clock, line, server } = await watching();
    line.silenceWatches();
    server.create(widget('b'));
    await clock.advance(67_000);
    expect(mirror.names).toEqual(['a']);
    await clock.advance(1200);
    expect(mirror.calls.slice(2)).toEqual(['ADDED b']);
    expect(line.openWatches).toBe(1);
  });

  it('R66: enforces its own timeout on a stream that goes on and on', async () => {
    const { clock, takeOver, watches } = await watching({ watchIdleMs: Infinity });
    takeOver((listener) => listener.opened());
    await clock.advance(610_000);
    const [, first, second] = watches();
    expect(second!.at - first!.at).toBeCloseTo(Number(first!.query!.timeoutSeconds) * 1000 + 5100);
  });

  it('R66: gives up on a request that is never answered', async () => {
    const { mirror, clock, line } = await watching();
    line.fail(WATCH, { loseReply: 'hang' });
    line.closeWatches();
    await clock.advance(31_000);
    expect(mirror.calls.slice(2)).toEqual(['trouble NoAnswer', 'recovered']);
  });

  it('R70: runs while every slot for requests is taken', async () => {
    const { api, mirror, clock, line, server } = await watching({ maxInFlight: 1 });
    line.fail({ verb: 'get', resource: 'widgets' }, { loseReply: 'hang' });
    void api.get(at('a'));
    line.closeWatches();
    server.create(widget('b'));
    await clock.advance(200);
    expect(mirror.names).toEqual(['a', 'b']);
  });

  it('R72: asks for a missing grant soon at first, and then every 30 s at most', async () => {
    const { mirror, clock, line, watches } = await watching();
    line.fail(WATCH, { refuse: 403 }, Infinity);
    line.closeWatches();
    await clock.advance(600_000);
    const gaps = watches().map(({ at }, i, all) => at - (all[i - 1]?.at ?? at));
    expect(gaps[2]).toBeLessThanOrEqual(1000);
    expect(Math.max(...gaps)).toSatisfy((ms: number) => ms > 24_000 && ms <= 30_000);
    expect(mirror.error!.message).toContain('Cannot watch widgets.example.com');
  });

  it('R73, R74: waits for its kind, empties the sink when the kind goes, and picks it up again', async () => {
    const kind = { ...WIDGET, kind: 'Gadget' };
    const { mirror, clock, server } = await watching({}, kind);
    const story = () => mirror.calls.splice(0).filter((call, i, all) => call !== 'listing' && call !== all[i - 1]);
    expect(story()).toEqual(['trouble KindNotServed']);
    for (let round = 0; round < 2; round++) {
      server.define(kind);
      await clock.advance(32_000);
      expect(story()).toEqual(['listed 0', 'recovered']);
      server.undefine(kind);
      await clock.advance(100_000);
      expect(story()).toEqual(['listed 0', 'trouble KindNotServed']);
    }
  });

  it('R74: keeps the sink as it is when only discovery, or only the collection, gives 404', async () => {
    for (const resource of ['discovery', 'widgets']) {
      const { mirror, clock, line } = await watching();
      line.fail({ resource }, { refuse: 404 }, 3);
      line.closeWatches();
      await clock.advance(30_000);
      expect([mirror.names, mirror.error, mirror.calls.includes('listed 0')]).toEqual([['a'], undefined, false]);
    }
  });

  it('R74: learns of an edited CRD', async () => {
    const { api, clock, server } = await watching();
    server.define(WIDGET, { status: false });
    await clock.advance(200);
    expect((await api.resolve(WIDGET)).subresources).toEqual([]);
  });

  it('outlives a sink that throws, and leaves nothing behind when stopped', async () => {
    const { mirror, clock, server, watch, line } = await watching();
    mirror.changed = (_, { metadata }) => {
      mirror.calls.push(metadata.name);
      if (metadata.name === 'c') watch.stop();
      throw new Error('choked');
    };
    for (const name of 'bcd') server.create(widget(name));
    await clock.settle();
    expect([mirror.calls.slice(2), clock.timers, line.openWatches]).toEqual([['b', 'c'], 0, 0]);
  });

  it('converges under random faults, never steps back, and replays exactly from a seed', async () => {
    const run = async (seed: number) => {
      const { mirror, clock, line, server, random } = await watching({ seed, historyLimit: 3 });
      const pick = <T>(...choices: T[]) => choices[Math.floor(random.fraction() * choices.length)]!;
      line.latencyMs = () => random.fraction() * 20;
      line.watchLagMs = () => pick(0, 0, 3000);
      line.intercept = () =>
        pick({}, {}, { refuse: pick(403, 429, 500) }, { loseReply: pick<true | 'hang'>(true, 'hang') });
      for (let step = 0; step < 100; step++) {
        const name = pick(...'abcde');
        if (!server.get(at(name))) server.create(widget(name));
        else
          pick<() => unknown>(
            () => server.patch(at(name), { step }),
            () => server.delete(at(name)),
          )();
        if (step % 7 === 0) line[pick('expireWatches', 'closeWatches', 'silenceWatches', 'disconnect')]();
        line.reconnect();
        await clock.advance(pick(0, 50, 5000));
      }
      line.intercept = undefined;
      await clock.advance(150_000);
      expect(mirror.names.map((name) => mirror.objects.get(name))).toEqual(server.list(WIDGET));
      const versions = mirror.events.map(({ metadata }) => Number(metadata.resourceVersion));
      expect(versions).toEqual([...new Set(versions)].sort((a, b) => a - b));
      return [server.requests, mirror.events];
    };
    for (let seed = 1; seed < 20; seed++) await run(seed);
    expect(await run(20)).toEqual(await run(20));
  });
});
