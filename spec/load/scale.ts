// 100,000 bound claims on 4 replicas over a real NATS. The in-memory API lives in this process, apart from every replica.
// It has no audit, whose copies of all objects would double this process; it checks that no held claim is written instead.
import { setTimeout as sleep } from 'node:timers/promises';
import { serveMemoryApi } from '../../bootstrap/load/bus-target.js';
import * as sample from '../../bootstrap/load/sample.js';
import { Names } from '../../protocols/api/names.js';
import { keyOf, nameOf, referenceTo } from '../../protocols/kubernetes/object.js';
import { claimShardKey, SUPERVISOR_SHARD_KEY } from '../../protocols/messages/shard-keys.js';
import type { MemoryApiServer } from '../../protocols/testing/api/server.js';
import { eventually, quietRuntime } from '../support/control-plane/index.js';
import { startNats } from '../support/nats.js';
import { TEAMS } from './rig/claims.js';
import { mebibytes, median, note, round, secondsBetween, sum, times, type Settings } from './rig/figures.js';
import { Replicas } from './rig/replicas.js';
import { seed } from './rig/seed.js';
import { INSTALLATION } from './rig/stand.js';

const NAMES = new Names('poolboy');
const ORIGINAL = NAMES.reference('claim', 'original-claim', 'original-team');
const POOL_SIZE = 20;
const PATIENTLY = { timeoutMs: 900_000, intervalMs: 50 };

export async function run({ quick, size = quick ? 300 : 100_000, replicas: count = 4 }: Settings) {
  const { server, kubeconfig, close } = await serveMemoryApi(quietRuntime);
  const nats = await startNats();
  const env = { OPERATOR_NAMESPACE: NAMES.namespace, NATS_URL: nats.url, NATS_INSTALLATION: INSTALLATION };
  const replicas = new Replicas(Math.max(2, count), env, ['--kubeconfig', kubeconfig]);
  const users = new Users(server);
  const peaks = async () => (await replicas.read()).map(({ peakRss }) => mebibytes(peakRss));
  const binds = quick ? 5 : 60;
  try {
    await replicas.start();
    await users.bind(ORIGINAL);
    const emptyMs = await users.medianBindMs(binds);
    await replicas.stop('SIGKILL');

    note(`seeding ${size} claims`);
    const held = seed(server, NAMES, ORIGINAL, size);
    users.heldWrites = 0;
    note('starting');
    const startedAt = performance.now();
    await replicas.start();
    await users.bind();
    const firstBindSeconds = secondsBetween(startedAt);
    const hasReconciledAll = async () => (
      replicas.check(),
      sum(await replicas.metric('poolkeeper_passes_total')) >= 2 * size
    );
    await eventually(hasReconciledAll, { ...PATIENTLY, intervalMs: 3000 });
    await untilCalm(replicas);
    const startSeconds = secondsBetween(startedAt);

    note('binding');
    const fullMs = await users.medianBindMs(binds);
    const [peakRssMiB, heaps, writesToHeld] = [await peaks(), await replicas.read(true), users.heldWrites];

    await replicas.settled();
    await untilCalm(replicas);
    note("killing the supervisor's replica");
    const victim = times(replicas.count, (index) => index).find((index) =>
      replicas.hosts(index)(SUPERVISOR_SHARD_KEY),
    )!;
    const hosted = replicas.hosts(victim);
    const orphan = held.findLast(({ key }) => hosted(claimShardKey(key)))!;
    const killedAt = performance.now();
    await replicas.stop('SIGKILL', [victim]);
    server.patch(orphan.object, { status: { address: '192.0.2.11' } }, { subresource: 'status' });
    await Promise.all(times(4, () => users.bind(users.next((key) => hosted(claimShardKey(key))))));
    const bindPauseSeconds = secondsBetween(killedAt);
    const orphaned = { ...NAMES.kinds.claim, ...nameOf(orphan.key) };
    await eventually(() => server.get<any>(orphaned).status.summary.address === '192.0.2.11', PATIENTLY);
    const catchUpSeconds = secondsBetween(killedAt);
    replicas.check();
    return {
      claims: size,
      replicas: replicas.count,
      worstRssMiB: Math.max(...peakRssMiB),
      peakRssMiB: peakRssMiB.join(', '),
      heapMiB: heaps.map(({ heap }) => mebibytes(heap)).join(', '),
      firstBindSeconds,
      startSeconds,
      writesToHeld,
      bindMs: { empty: round(emptyMs), full: round(fullMs) },
      fullToEmpty: round(fullMs / emptyMs),
      kill: { bindPauseSeconds, catchUpSeconds, survivorsRssMiB: Math.max(...(await peaks())) },
    };
  } finally {
    await replicas.close();
    await Promise.all([nats.stop(), close()]);
  }
}

/** Until the first reconciles are over, for at most a minute. They send nothing, so only CPU time shows them. */
async function untilCalm(replicas: Replicas): Promise<void> {
  for (let second = 0, before = -Infinity; second < 60; second++) {
    const used = await replicas.cpuSeconds();
    if (used - before < 0.15 * replicas.count) return;
    before = used;
    await sleep(1000);
  }
}

/** Makes claims, and plays the controller of Machines. */
class Users {
  /** The operator's writes to the seeded claims, their handles and their Machines. */
  heldWrites = 0;
  readonly #waiting = new Map<string, () => void>();
  #made = 0;

  constructor(private readonly server: MemoryApiServer) {
    server.addNamespace(NAMES.namespace, sample.MACHINE_NAMESPACE, ORIGINAL.namespace, ...TEAMS);
    server.create(sample.sampleProvider(NAMES));
    server.create(sample.samplePool(NAMES, POOL_SIZE));
    server.observe(({ type, object, client }: any) => {
      if (!client) return;
      const { name, labels, annotations } = object.metadata;
      if ((labels?.[NAMES.keys.claimName] ?? annotations?.[NAMES.keys.claimName] ?? name).startsWith('held-'))
        this.heldWrites++;
      if (type === 'ADDED' && object.kind === sample.MACHINE.kind)
        setImmediate(() => server.patch(referenceTo(object), { status: sample.RUNNING }, { subresource: 'status' }));
      if (object.kind === NAMES.kinds.claim.kind && object.status?.resourceHandle)
        this.#waiting.get(keyOf(object.metadata))?.();
    });
  }

  next(suits = (_key: string): boolean => true) {
    for (;;) {
      const reference = NAMES.reference('claim', `claim-${this.#made}`, TEAMS[this.#made++ % TEAMS.length]);
      if (suits(keyOf(reference))) return reference;
    }
  }

  /** Gives the milliseconds until the claim's status names a handle. */
  async bind({ name, namespace } = this.next()): Promise<number> {
    const bound = new Promise<void>((resolve) => this.#waiting.set(keyOf({ name, namespace }), resolve));
    const startedAt = performance.now();
    this.server.create({
      ...NAMES.kinds.claim,
      metadata: { name, namespace },
      spec: { provider: sample.sampleChoice() },
    });
    await bound;
    return performance.now() - startedAt;
  }

  /** One at a time, from a full pool. As many go first that are not counted, so that the code is compiled. */
  async medianBindMs(count: number): Promise<number> {
    const pool = NAMES.reference('pool', sample.SAMPLE_POOL);
    const waits: number[] = [];
    while (waits.length < 2 * count) {
      await eventually(() => this.server.get<any>(pool).status?.resourceHandleCount?.ready >= POOL_SIZE / 2, PATIENTLY);
      waits.push(await this.bind());
      await sleep(120);
    }
    return median(waits.slice(count));
  }
}
