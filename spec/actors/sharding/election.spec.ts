import { describe, expect, it } from 'vitest';
import { Election, LEASE } from '../../../actors/sharding/election.js';
import { ShardedGroup } from '../../../actors/sharding/sharded-group.js';
import { KubernetesClient } from '../../../protocols/kubernetes/client.js';
import { seededRandom } from '../../../protocols/runtime/random.js';
import { MemoryApiServer } from '../../../protocols/testing/api/server.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';
import { recordingRuntime } from '../../support/sharding/recorder.js';

const NAME = { namespace: 'default', name: 'leader' };

function setUp(seed = 1) {
  const [clock, random] = [new ManualClock(), seededRandom(seed)];
  const server = new MemoryApiServer({ clock, random });
  const groups: ShardedGroup[] = [];
  const start = (identity: string) => {
    const [runtime, line] = [recordingRuntime(clock, random), server.transport({ latencyMs: 3 })];
    const election = new Election(new KubernetesClient(line, runtime), runtime, NAME, identity);
    const group = new ShardedGroup({ runtime, identity, election });
    const replica = { group, line, isPrepared: false, leads: () => group.owns('anything') };
    groups.push(group);
    void group.prepare().then(() => ((replica.isPrepared = true), group.join()));
    return replica;
  };
  /** Lets time pass, and fails if two ever lead at once. */
  const pass = async (ms: number) => {
    for (let passed = 0; passed < ms; passed += 100) {
      await clock.advance(100);
      expect(groups.filter((group) => group.owns('anything')).length).toBeLessThan(2);
    }
  };
  return { random, start, pass, lease: () => server.get<any>({ ...LEASE, ...NAME }) };
}

async function twoReplicas(seed?: number) {
  const world = setUp(seed);
  const a = world.start('a');
  await world.pass(500);
  const b = world.start('b');
  await world.pass(30_000);
  expect([a.leads(), b.leads(), b.isPrepared]).toEqual([true, false, true]);
  return { ...world, a, b };
}

describe('R59: with leader election', () => {
  it('two that start together under one identity have one leader', async () => {
    const { start, pass } = setUp();
    const both = [start('same'), start('same')];
    await pass(30_000);
    expect(both.filter(({ leads }) => leads())).toHaveLength(1);
  });

  it('the standby leads within 2 s of the leader leaving', async () => {
    const { a, b, pass, lease } = await twoReplicas();
    void a.group.leave();
    await pass(2100);
    expect(b.leads()).toBe(true);
    expect(lease().spec).toMatchObject({ holderIdentity: expect.stringMatching(/^b_/), leaseTransitions: 1 });
  });

  it.each(['disconnect', 'dropSilently'] as const)('it leads within 13 s of a cut by %s, and goes on', async (cut) => {
    const { a, b, pass } = await twoReplicas();
    a.line[cut]();
    await pass(13_000);
    expect(b.leads()).toBe(true);
    a.line.reconnect();
    await pass(40_000);
    expect([a.leads(), b.leads()]).toEqual([false, true]);
  });

  it('nobody leads during an outage, and the same replica does after it', async () => {
    const { a, b, pass } = await twoReplicas();
    for (const { line } of [a, b]) line.disconnect();
    await pass(60_000);
    expect([a.leads(), b.leads()]).toEqual([false, false]);
    for (const { line } of [a, b]) line.reconnect();
    await pass(6000);
    expect([a.leads(), b.leads()]).toEqual([true, false]);
  });

  it('a leader that cannot work is relieved, but only by a standby that can', async () => {
    const { a, b, pass } = await twoReplicas();
    for (const { group } of [a, b]) group.setTrouble('Cannot watch');
    await pass(30_000);
    expect(a.leads()).toBe(true);
    b.group.setTrouble(undefined);
    await pass(8000);
    expect(b.leads()).toBe(true);
  });

  it('a replica that may not write the Lease does not become ready', async () => {
    const { start, pass } = setUp();
    const a = start('a');
    const mend = a.line.fail({ verb: 'create' }, { refuse: 403 }, Infinity);
    await pass(10_000);
    expect([a.isPrepared, a.leads()]).toEqual([false, false]);
    mend();
    await pass(2100);
    expect(a.leads()).toBe(true);
  });

  it.each([1, 2, 3, 4])('two never lead at once under lost and late requests, seed %d', async (seed) => {
    const { a, b, pass, random } = await twoReplicas(seed);
    const faults = [
      { loseReply: true },
      { loseReply: 'hang' },
      { delayMs: 9000 },
      { replyDelayMs: 2500 },
      { refuse: 500 },
      {},
    ];
    for (const { line } of [a, b]) line.intercept = () => faults[Math.floor(random.fraction() * faults.length)] as any;
    await pass(200_000);
    for (const { line } of [a, b]) line.intercept = undefined;
    await pass(45_000);
    expect(a.leads()).not.toBe(b.leads());
  });
});
