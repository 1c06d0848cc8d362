// Several replicas of the real actors, on an in-memory bus.
import { LINGER_MS } from '../../../actors/replica/share.js';
import { shardOf } from '../../../actors/sharding/shards.js';
import { claimShardKey } from '../../../protocols/messages/shard-keys.js';
import { MemoryNetwork } from '../../../protocols/testing/memory-network.js';
import { DOMAIN, SECOND, THING, thingProvider, World } from '../../support/world.js';

export const SHARD = `${DOMAIN}/shard`;
export const labelOf = (object) => object.metadata.labels?.[SHARD];
export const shardKeyOf = ({ metadata }) => claimShardKey(`team/${metadata.name}`);
export const rightLabelOf = (claim) => String(shardOf(shardKeyOf(claim)));

export class Group extends World {
  replicas: World['replica'][] = [];
  /** Is called with each replica before it starts. */
  prepare?: (replica: World['replica']) => void;
  #made = 0;

  /** Without a count it is one replica and no bus. */
  static async open(count?: number, provider: object = {}, prepare?: Group['prepare']) {
    const group = new Group();
    group.prepare = prepare;
    await (count ? group.add(count) : group.start());
    await group.create('provider', 'thing', thingProvider(provider));
    return group;
  }

  async add(count: number) {
    this.network ??= new MemoryNetwork(this);
    for (let started = 0; started < count; started++) this.replicas.push((await this.start(this.prepare)).replica);
    await this.advance(5 * SECOND + LINGER_MS);
  }

  /** The others notice 3 s later. */
  kill(replica: World['replica']) {
    this.replicas = this.replicas.filter((one) => one !== replica);
    this.network!.crash(replica.bus!.address);
    replica.transport.disconnect();
    replica.api.close();
  }

  async claims(count: number, spec: object = {}) {
    const claims: any[] = [];
    while (claims.length < count)
      claims.push(await this.create('claim', `c${this.#made++}`, { provider: { name: 'thing' }, ...spec }));
    await this.advance(SECOND);
    await this.setPhase('Ready');
    await this.advance(SECOND);
    return claims.map((claim) => this.fresh(claim));
  }

  async pool(spec: object) {
    const pool = await this.create('pool', 'things', { provider: { name: 'thing' }, ...spec });
    await this.advance(SECOND);
    await this.setPhase('Ready');
    await this.advance(SECOND);
    return pool;
  }

  ownerOf(claim) {
    return this.replicas.find(({ group }) => group.owns(shardKeyOf(claim)))!;
  }

  /** A shard that another replica than that claim's has. */
  foreignShard(claim) {
    const names = Array.from({ length: 50 }, (_, index) => ({ metadata: { name: `other-${index}` } }));
    return rightLabelOf(names.find((other) => this.ownerOf(other) !== this.ownerOf(claim)));
  }

  /** A claim, its handle and its object, as they are stored. */
  trio(claim) {
    return [this.fresh(claim), this.handleOf(claim), this.objectOf(claim)];
  }

  everything() {
    return [...this.list('claim'), ...this.list('handle'), ...this.list(THING)];
  }

  relabel(object, value: string | null) {
    return this.patch(object, { metadata: { labels: { [SHARD]: value } } });
  }
}
