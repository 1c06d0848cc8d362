// Shard labels that go wrong, and what they have to come to. It works out the shards as any release does.
import { shardOf } from '../../../actors/sharding/shards.js';
import { keyOf, referenceTo } from '../../../protocols/kubernetes/object.js';
import { claimShardKey } from '../../../protocols/messages/shard-keys.js';
import type { Stage, Step } from '../scenario.js';
import { annotationOf, isLive, KEYS, View } from './catalogue.js';

const labelOf = (object: any): string | undefined => object.metadata.labels?.[KEYS.shard];
const labelFor = (claim: any): string => String(shardOf(claimShardKey(keyOf(claim))));

export class Labels {
  readonly steps: Record<string, Step>;
  readonly #stage: Stage;
  readonly #view: View;
  /** As in a rolling upgrade, some replicas know nothing of labels. */
  readonly #isMixed: boolean;
  #isDivided = false;

  constructor(stage: Stage) {
    const { dice } = (this.#stage = stage);
    this.#view = new View(stage.server);
    this.#isMixed = dice.chance(0.15);
    const anyShard = (): string => String(dice.int(0, 255));
    const anyOf = (...kinds: ('claim' | 'handle' | 'thing')[]): any =>
      dice.pick(kinds.flatMap((kind) => this.#view.all(kind)));
    this.steps = {
      // What a tenant can reach, moved out of its owner's selector.
      leaveSelector: { weight: 1, run: () => this.#set(anyOf('claim', 'thing'), anyShard()) },
      // As after a restore, a copy, or an administrator's slip. A pool cannot count a member that it is not sent.
      staleLabel: {
        weight: 1,
        isFault: true,
        run: () =>
          this.#set(anyOf('claim', 'handle', 'thing'), dice.pick([anyShard(), anyShard(), 'alone', '007', null])!),
      },
    };
  }

  /** The setting of the next replica. */
  isOnFor({ group }: { group: { shards?: bigint } }): boolean {
    if (this.#stage.isUnlabelled) return false;
    this.#isDivided = group.shards !== undefined && !this.#isMixed;
    return !this.#isMixed || this.#stage.dice.chance(0.5);
  }

  /** Nothing is left where its owner cannot see it. */
  unsettled(): string[] {
    if (!this.#isDivided) return [];
    const handles = this.#view.all('handle');
    const rightOf = (handle: any): string | undefined =>
      handle.spec.resourceClaim && labelFor(handle.spec.resourceClaim);
    const things = this.#view.all('thing').flatMap((thing) => {
      const handle = handles.find(({ metadata }) => metadata.name === annotationOf(thing, KEYS.handleName));
      const { name } = handle?.spec.resourceClaim ?? {};
      // A handle that has lost its claim follows no objects, and reads them live when it goes.
      const isStranded = name && this.#view.get('claim', name)?.status?.resourceHandle?.name !== handle.metadata.name;
      return handle && !isStranded ? [[thing, rightOf(handle)]] : [];
    });
    return [
      ...this.#view.all('claim').map((claim) => [claim, labelFor(claim.metadata)]),
      ...handles.map((handle) => [handle, rightOf(handle)]),
      ...things,
    ]
      .filter(([object, right]) => isLive(object) && ![right, undefined, 'alone'].includes(labelOf(object)))
      .map(([object]) => `Labels: ${object.kind} ${object.metadata.name} keeps the label ${labelOf(object)}`);
  }

  #set(object: any, value: string | null): void {
    if (object) this.#stage.server.patch(referenceTo(object), { metadata: { labels: { [KEYS.shard]: value } } });
  }
}
