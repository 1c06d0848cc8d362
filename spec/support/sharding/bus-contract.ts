// What every Bus does. It runs on real time, against both forms.
import { afterEach, describe, expect, it } from 'vitest';
import { type Bus, MAX_MESSAGE_BYTES } from '../../../protocols/bus/bus.js';
import { eventually } from '../control-plane/eventually.js';

export interface BusUnderTest {
  connect(member: string): Promise<Bus>;
  down(): Promise<void>;
  /** Brings the server back, empty. */
  up(): Promise<void>;
}

export function describeBus(name: string, freshNetwork: () => BusUnderTest): void {
  describe(`the bus contract: ${name}`, () => {
    const open: Bus[] = [];
    afterEach(() => Promise.all(open.splice(0).map((bus) => bus.close())));

    /** Resolves when the server has the member's subscriptions. */
    const reachable = (bus: Bus) => eventually(() => bus.request(bus.address, 'ping', 1000));

    async function member(network: BusUnderTest, name: string) {
      const bus = await network.connect(name);
      open.push(bus);
      const seen = { told: [] as string[], heard: [] as unknown[], connections: [] as boolean[] };
      bus.listen((payload, reply) => {
        if (!reply || payload === 'say nothing') seen.told.push(payload);
        else reply(payload);
      });
      await reachable(bus);
      const unwatch = bus.watch({
        heard: (address, record) => seen.heard.push([address, record]),
        connectionChanged: (connected) => seen.connections.push(connected),
      });
      return Object.assign(bus, seen, { unwatch });
    }

    async function pair() {
      const network = freshNetwork();
      return { network, a: await member(network, 'a'), b: await member(network, 'b.with *odd> name') };
    }

    const recordsOf = async (bus: Bus) => (await bus.roster()).entries.map(({ record }) => record).sort();

    it('pairs each request with its reply', async () => {
      const { a, b } = await pair();
      const texts = ['', 'żółw 🐢\r\nPUB x 0', ...Array.from({ length: 500 }, (_, index) => `${index}`)];
      expect(await Promise.all(texts.map((text) => a.request(b.address, text, 30_000)))).toEqual(texts);
    });

    it('sends one way, as UTF-8', async () => {
      const { a, b } = await pair();
      a.send(b.address, 'half a pair: \ud800');
      await eventually(() => expect(b.told).toEqual(['half a pair: \ufffd']));
    });

    it('gives two members of one name an address each', async () => {
      const { network, a } = await pair();
      const twin = await member(network, 'a');
      a.send(twin.address, 'for the twin');
      await eventually(() => expect(twin.told).toEqual(['for the twin']));
      expect(a.told).toEqual([]);
    });

    it('refuses without waiting when nobody listens, and times out when nobody answers', async () => {
      const { a, b } = await pair();
      await expect(a.request('nobody', 'x', 600_000)).rejects.toMatchObject({ reason: 'no-route' });
      await expect(a.request('* 0\r\n', 'x', 600_000)).rejects.toMatchObject({ reason: 'no-route' });
      await expect(a.request(b.address, 'say nothing', 20)).rejects.toMatchObject({ reason: 'timeout' });
    });

    it('carries the largest message and refuses one byte more, in both directions', async () => {
      const { a, b } = await pair();
      const largest = 'é'.repeat(MAX_MESSAGE_BYTES / 2);
      expect((await a.request(b.address, largest, 30_000)) === largest).toBe(true);
      await expect(a.request(b.address, `${largest}!`, 30_000)).rejects.toMatchObject({ reason: 'oversized' });
      expect(() => a.send(b.address, `${largest}!`)).toThrow('over the limit');
      b.listen((_, reply) => {
        try {
          reply!(`${largest}!`);
        } catch (error: any) {
          reply!(error.reason);
        }
      });
      expect(await a.request(b.address, 'x', 30_000)).toBe('oversized');
    });

    it('tells every watcher of an announcement, the announcer too, until the watch ends', async () => {
      const { a, b } = await pair();
      a.announce('one');
      await eventually(() => expect([a.heard, b.heard]).toEqual([[[a.address, 'one']], [[a.address, 'one']]]));
      b.unwatch();
      a.announce('two');
      await a.request(b.address, 'after two', 30_000);
      expect([a.heard.length, b.heard.length]).toEqual([2, 1]);
    });

    it('keeps the last record of each member until it withdraws', async () => {
      const { a, b } = await pair();
      expect(await eventually(() => recordsOf(a))).toEqual([]);
      await eventually(async () => {
        a.announce('old');
        a.announce('a');
        b.announce('b');
        await b.roster();
        expect(await recordsOf(a)).toEqual(['a', 'b']);
      });
      await b.withdraw();
      await eventually(() => expect(a.heard).toContainEqual([b.address, undefined]));
      await eventually(async () => expect(await recordsOf(a)).toEqual(['a']));
    });

    it('shows at least one of two simultaneous announcers the other', async () => {
      const { a, b } = await pair();
      const found = await eventually(() => {
        a.announce('a');
        b.announce('b');
        return Promise.all([recordsOf(a), recordsOf(b)]);
      });
      expect(found).toContainEqual(['a', 'b']);
    });

    it('dates records by the newest', async () => {
      const { a, b } = await pair();
      await eventually(() => (a.announce('a'), a.roster()));
      await eventually(async () => {
        b.announce('b');
        const { entries, ageMs } = await b.roster();
        const ages = Object.fromEntries(entries.map((entry) => [entry.record, entry.ageMs]));
        expect(ages.b).toBe(0);
        expect(ages.a).toBeGreaterThan(50);
        expect(ageMs).toBeGreaterThanOrEqual(ages.a!);
      });
    });

    it('fails fast while the server is down, and carries on when it is back empty', async () => {
      const { network, a, b } = await pair();
      await eventually(() => (b.announce('before'), b.roster()));
      const unanswered = a.request(b.address, 'say nothing', 600_000).catch((error) => error.reason);
      await network.down();
      expect(await unanswered).toBe('timeout');
      expect([a.connected, a.connections]).toEqual([false, [false]]);
      await expect(a.request(b.address, 'x', 600_000)).rejects.toMatchObject({ reason: 'no-route' });
      await expect(a.roster()).rejects.toThrow();
      a.announce('lost');

      await network.up();
      await Promise.all([a, b].map(reachable));
      expect(await a.request(b.address, 'again', 30_000)).toBe('again');
      expect(a.connections).toEqual([false, true]);
      expect(await eventually(() => (a.announce('after'), recordsOf(a)))).toEqual(['after']);
      await eventually(() => expect(b.heard).toContainEqual([a.address, 'after']));
    });

    it('connects once a server that was down at the start is up', async () => {
      const network = freshNetwork();
      await network.down();
      const joining = member(network, 'early');
      await network.up();
      expect((await joining).connected).toBe(true);
    });

    it('is unreachable once closed', async () => {
      const { a, b } = await pair();
      await b.close();
      expect(b.connected).toBe(false);
      await eventually(() => expect(a.request(b.address, 'x', 1000)).rejects.toMatchObject({ reason: 'no-route' }));
    });
  });
}
