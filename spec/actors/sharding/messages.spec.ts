import { describe, expect, it, vi } from 'vitest';
import { MAX_MESSAGE_BYTES } from '../../../protocols/bus/bus.js';
import { type MessageType, Refusal } from '../../../protocols/messages/message.js';
import { Fleet } from '../../support/sharding/fleet.js';
import { WHO } from '../../support/sharding/replica.js';

const WORK: MessageType<any, any> = {
  name: 'work',
  version: 1,
  accepts: (body): body is any => body !== 'bad body',
  acceptsReply: (reply) => reply !== 'bad reply',
};
const never = () => new Promise(() => undefined);

async function setUp(handler: (body: any, shardKey: string) => unknown, options = {}) {
  const fleet = new Fleet();
  const [a, b, c] = await fleet.startThree(options);
  for (const { group } of fleet.live) group.serve(WORK, handler);
  /** The reply, the reason of the refusal, or 'pending'. */
  const outcome = async (asked: Promise<unknown>, ms = 50) => {
    let result: unknown = 'pending';
    asked.then(
      (reply) => (result = reply),
      (error) => (result = error instanceof Refusal ? error.reason : error),
    );
    await fleet.clock.advance(ms);
    return result;
  };
  const [here, there] = [a.owned[0]!, b.owned[0]!];
  const ask = (body: unknown, ms?: number) => outcome(a.group.ask(WORK, there, body), ms);
  return { fleet, a, b, c, here, there, outcome, ask };
}

describe('asking', () => {
  it('reaches the owner, and counts on both sides', async () => {
    const { a, b, there, ask } = await setUp((body, shardKey) => ({ body, shardKey }));
    expect(await ask({ n: 1, gone: undefined })).toStrictEqual({ body: { n: 1 }, shardKey: there });
    expect([...a.runtime.counts]).toEqual([['poolkeeper_messages_total{work,answered}', 1]]);
    expect([...b.runtime.counts]).toEqual([['poolkeeper_messages_total{work,served}', 1]]);
  });

  it('passes a local ask as it is, with no timeout and no bus', async () => {
    const { fleet, a, here, outcome } = await setUp((body) => (body === 'wait' ? never() : body));
    fleet.network.down();
    const body = new Map();
    expect(await outcome(a.group.ask(WORK, here, body))).toBe(body);
    expect(await outcome(a.group.ask(WORK, here, 'wait'), 60_000)).toBe('pending');
  });

  it('tells, here and there', async () => {
    const handler = vi.fn();
    const { fleet, a, here, there } = await setUp(handler);
    for (const shardKey of [here, there]) a.group.tell(WORK, shardKey, 'news');
    await fleet.clock.advance(50);
    expect(handler.mock.calls).toEqual([
      ['news', here],
      ['news', there],
    ]);
    fleet.network.down();
    a.group.tell(WORK, there, 'lost');
    expect(a.runtime.counts.get('poolkeeper_messages_refused_total{no-route}')).toBe(1);
  });

  it('times out after two seconds, or as told', async () => {
    const { a, there, ask, outcome } = await setUp(never);
    expect([await ask(1, 1999), await ask(1, 2000)]).toEqual(['pending', 'timeout']);
    expect(await outcome(a.group.ask(WORK, there, 1, { timeoutMs: 10 }))).toBe('timeout');
  });

  it('refuses a pending ask when its shard changes hands, here or there, and no other', async () => {
    const { a, b, c, here, there, outcome } = await setUp(never);
    const [local, remote, unmoved] = [here, there, c.owned[0]!].map((shardKey) => a.group.ask(WORK, shardKey, 1));
    void b.leave();
    expect(await outcome(remote!)).toBe('not-here');
    void a.group.pause();
    expect([await outcome(local!), await outcome(unmoved!)]).toEqual(['not-here', 'pending']);
  });

  it('says that placement changed only when the new owner can be asked', async () => {
    const { fleet, a, b, there } = await setUp(never);
    const answers: string[] = [];
    const placementChanged = () => void a.group.ask(WHO, there, {}).then((who) => answers.push(who), vi.fn());
    a.group.subscribe({ ownershipChanged: async () => undefined, placementChanged });
    b.drainMs = 300;
    void b.leave();
    await fleet.clock.advance(400);
    expect(answers.at(-1)).toBe(fleet.live.find(({ group }) => group.owns(there))!.identity);
  });

  it.each([1, 2, 3, 4])('says when owners can be asked again after an outage, seed %i', async (seed) => {
    const fleet = new Fleet(seed);
    const [a, b] = await fleet.startThree();
    const answered = vi.fn();
    const placementChanged = vi.fn(() => void a.group.ask(WHO, b.owned[0]!, {}).then(answered, vi.fn()));
    a.group.subscribe({ ownershipChanged: async () => undefined, placementChanged });
    fleet.network.down();
    await fleet.clock.advance(60_000);
    expect(placementChanged).not.toHaveBeenCalled();
    fleet.network.up();
    await fleet.clock.advance(300);
    expect(answered).toHaveBeenCalledWith('b');
    placementChanged.mockClear();
    await fleet.clock.advance(60_000);
    expect(placementChanged).not.toHaveBeenCalled();
  });

  it('takes a burst of thousands', async () => {
    const { a, there, outcome } = await setUp((body) => body);
    const burst = Array.from({ length: 5000 }, (_, index) => index);
    expect(await outcome(Promise.all(burst.map((n) => a.group.ask(WORK, there, n))))).toEqual(burst);
  });

  it('bounds requests in flight in each direction, and frees their places', async () => {
    const release: (() => void)[] = [];
    const hold = (body: unknown) => (body === 'hold' ? new Promise<void>((resolve) => release.push(resolve)) : body);
    const { fleet, a, c, there, ask, outcome } = await setUp(hold, { maxInFlight: 2 });
    expect([await ask('hold'), await ask('hold')]).toEqual(['pending', 'pending']);
    expect(await outcome(a.group.ask(WORK, c.owned[0]!, 'too many sent'))).toBe('busy');
    expect(await outcome(c.group.ask(WORK, there, 'too many received'))).toBe('busy');
    for (const resolve of release) resolve();
    await fleet.clock.advance(50);
    expect(await ask('free')).toBe('free');
  });
});

describe('refusals', () => {
  const loop: any = {};
  loop.loop = loop;
  const huge = 'x'.repeat(MAX_MESSAGE_BYTES);

  it.each([
    ['a body of the wrong shape', 'bad body', () => 1, 'malformed'],
    ['a reply of the wrong shape', 1, () => 'bad reply', 'malformed'],
    ['a body that is not JSON', loop, () => 1, 'malformed'],
    ['a reply that is not JSON', 1, () => loop, 'malformed'],
    ['an oversized body', huge, () => 1, 'oversized'],
    ['an oversized reply', 1, () => huge, 'oversized'],
    ['an error in the handler', 1, () => Promise.reject(new Error(huge)), 'failed'],
    ["the handler's own refusal", 1, () => Promise.reject(new Refusal('busy', 'Full')), 'busy'],
  ])('refuses and counts %s', async (_, body, handler, reason) => {
    const { a, ask } = await setUp(handler);
    expect(await ask(body)).toBe(reason);
    expect(a.runtime.counts.get(`poolkeeper_messages_refused_total{${reason}}`)).toBe(1);
  });

  it('answers what other releases send, and takes no label from it', async () => {
    const { fleet, b, here, there, outcome } = await setUp((body) => body);
    const other = fleet.network.connect('other release');
    const post = async (text: string) =>
      JSON.parse((await outcome(other.request(b.bus.address, text, 1000))) as string);
    const send = (fields: object) =>
      post(JSON.stringify({ name: 'work', version: 1, home: there, body: 7, ...fields }));

    expect(await send({ addedLater: true })).toEqual({ ok: true, reply: 7 });
    expect(await send({ version: 2 })).toEqual({
      ok: false,
      reason: 'unknown-message',
      message: 'Nothing serves "work" version 2',
    });
    expect(await send({ name: 'constructor' })).toMatchObject({ reason: 'unknown-message' });
    expect(await send({ home: here })).toMatchObject({ reason: 'not-here' });
    for (const text of ['', '{', 'null', '{"name":"work"}'])
      expect(await post(text)).toMatchObject({ reason: 'malformed' });
    expect(Object.fromEntries(b.runtime.counts)).toEqual({
      'poolkeeper_messages_total{work,served}': 1,
      'poolkeeper_messages_total{work,rejected}': 2,
      'poolkeeper_messages_total{unknown,rejected}': 5,
      'poolkeeper_messages_refused_total{unknown-message}': 2,
      'poolkeeper_messages_refused_total{not-here}': 1,
      'poolkeeper_messages_refused_total{malformed}': 4,
    });
  });

  it.each([
    ['{"ok":true,"reply":7,"addedLater":1}', 7],
    ['{"ok":false,"reason":"added-later"}', 'failed'],
    ['{"reply":7}', 'malformed'],
    ['<html>', 'malformed'],
  ])('reads the answer %s as %s', async (answer, expected) => {
    const { b, ask } = await setUp(never);
    b.bus.listen((_, reply) => reply!(answer));
    expect(await ask(1)).toBe(expected);
  });

  it('lets a name have one handler for each version', async () => {
    const { a, b, there, outcome } = await setUp(() => 'first');
    b.group.serve({ ...WORK, version: 2 }, () => 'second');
    expect(await outcome(a.group.ask({ ...WORK, version: 2 }, there, 1))).toBe('second');
    expect(() => b.group.serve(WORK, () => 'again')).toThrow('served already');
  });
});
