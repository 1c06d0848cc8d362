// Replicas in this process, on real NATS servers and real time.
import { connectNats } from '../../../protocols/bus/connect-nats.js';
import { natsOptionsFrom } from '../../../protocols/bus/nats-options.js';
import { systemClock } from '../../../protocols/runtime/clock.js';
import { systemRandom } from '../../../protocols/runtime/random.js';
import { recordingRuntime } from './recorder.js';
import { SHARD_KEYS, isSpread, Replica, WHO } from './replica.js';

export type NatsReplica = Awaited<ReturnType<NatsFleet['create']>>;

export class NatsFleet {
  readonly everyone: NatsReplica[] = [];
  live: NatsReplica[] = [];

  constructor(
    readonly env: Record<string, string>,
    readonly installation = 'spec',
  ) {}

  get overlaps(): number {
    return this.everyone.reduce((sum, { overlaps }) => sum + overlaps, 0);
  }

  get log(): string {
    return this.everyone.flatMap(({ runtime }) => runtime.lines).join('\n');
  }

  async create(identity: string, env: Record<string, string>, group: () => Replica[]) {
    const runtime = recordingRuntime(systemClock, systemRandom);
    const options = { ...natsOptionsFrom({ ...this.env, ...env })!, installation: this.installation, member: identity };
    const bus = await connectNats(options, runtime);
    return Object.assign(new Replica({ runtime, bus, identity }, group), { runtime, bus });
  }

  async start(identity: string, env: Record<string, string> = {}): Promise<NatsReplica> {
    const replica = await this.create(identity, env, () => this.everyone);
    this.everyone.push(replica);
    this.live.push(replica);
    replica.group.join();
    return replica;
  }

  async leave(replica: NatsReplica): Promise<void> {
    this.live = this.live.filter((other) => other !== replica);
    await replica.group.leave();
    await replica.bus.close();
  }

  /** The connection goes first, so no farewell is heard and the record stays behind. */
  async crash(replica: NatsReplica): Promise<void> {
    replica.working.clear();
    await replica.bus.close();
    await this.leave(replica);
  }

  /** Throws unless the shards are spread, and every replica reaches the owner of every shard key. */
  async check(): Promise<void> {
    if (!isSpread(this.live)) throw new Error(`Shards are not spread: ${this.live.map(({ owned }) => owned.length)}`);
    await Promise.all(this.live.flatMap(({ group }) => SHARD_KEYS.map((shardKey) => group.ask(WHO, shardKey, {}))));
  }

  async stop(): Promise<void> {
    await Promise.all(this.live.map((replica) => this.leave(replica)));
  }
}
