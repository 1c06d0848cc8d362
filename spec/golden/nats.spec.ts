import { connect } from 'nats';
import { expect, it, onTestFinished, vi } from 'vitest';
import { connectNats } from '../../protocols/bus/connect-nats.js';
import { systemClock } from '../../protocols/runtime/clock.js';
import { silentLogger } from '../../protocols/runtime/log.js';
import { noMetrics } from '../../protocols/runtime/metrics.js';
import { seededRandom } from '../../protocols/runtime/random.js';
import { describeMissing } from '../support/control-plane/describe.js';
import { findProgram, howToGet } from '../support/control-plane/programs.js';
import { startNats } from '../support/nats.js';

const TITLE = 'uses the released subjects and roster on a real NATS server';

if (!(await findProgram('nats-server'))) describeMissing(TITLE, howToGet('nats-server'));
else
  it(TITLE, async () => {
    const nats = await startNats();
    const servers = [`127.0.0.1:${nats.servers[0]!.port}`];
    const peer = await connect({ servers });
    const runtime = { clock: systemClock, random: seededRandom(1), log: silentLogger, metrics: noMetrics };
    const bus = await connectNats({ servers, installation: 'example.com/poolboy', member: 'pod-0' }, runtime);
    onTestFinished(async () => {
      await Promise.all([bus.close(), peer.close()]);
      await nats.stop();
    });
    const installation = 'example-com-poolboy_e55859317520ec07';
    const prefix = `poolkeeper.${installation}`;
    const announced: string[] = [];
    peer.subscribe(`${prefix}.member.${bus.address}`, { callback: (_, message) => announced.push(message.string()) });
    peer.subscribe(`${prefix}.to.peer`, { callback: (_, message) => message.respond(message.reply) });
    await peer.flush();
    bus.listen((payload, reply) => reply?.(`got ${payload}`));
    await vi.waitUntil(() => bus.connected, 10_000);

    expect(await bus.request('peer', 'hello', 5000)).toMatch(`${prefix}.reply.${bus.address}.`);
    expect((await peer.request(`${prefix}.to.${bus.address}`, 'hello', { timeout: 5000 })).string()).toBe('got hello');

    await vi.waitFor(() => (bus.announce('mine'), bus.roster()), 10_000);
    const bucket = await peer.jetstream().views.kv(`poolkeeper-${installation}`, { bindOnly: true });
    expect((await bucket.get(bus.address))?.string()).toBe('mine');
    await bucket.put('peer', 'theirs');
    expect((await bus.roster()).entries).toContainEqual(expect.objectContaining({ address: 'peer', record: 'theirs' }));

    await bus.withdraw();
    await vi.waitFor(() => expect(new Set(announced)).toEqual(new Set(['mine', ''])), 10_000);
  });
