// The index of unbound handles. Handles of one pool with the same entries form a group that is kept in rank order,
// so a match costs one comparison for each group and does not depend on how many handles there are.
import type { Entry, Handle } from '../../../protocols/api/resources.js';
import { instantOf } from '../../../protocols/api/time.js';
import { canonical } from '../../../protocols/json/value.js';
import { handleShardKey } from '../../../protocols/messages/shard-keys.js';
import type { Offer } from '../../../protocols/messages/supervisor.js';
import { bindFaultOf } from '../handle/unbindable.js';
import { healthOf } from '../provider/views.js';
import {
  compareRanks,
  endsTooSoon,
  fitOf,
  meritOf,
  preferenceFor,
  rankOf,
  whyClosed,
  type ProviderLookup,
  type Rank,
  type Wanted,
} from './ranking.js';

export interface Group {
  readonly signature: string;
  readonly pool?: string;
  /** The provider that its handles were made for. */
  readonly provider?: string;
  readonly entries: readonly Entry[];
  /** Those on offer, best last. */
  readonly ranked: Item[];
  /** How many of the others are in each state. */
  readonly aside: Record<Exclude<ItemState, 'on-offer'>, number>;
}

type ItemState = 'on-offer' | 'held' | 'unhealthy' | 'expiring';

interface Item {
  readonly offer: Offer;
  readonly group: Group;
  readonly seen: number;
  readonly merit: Rank;
  readonly end?: number;
  readonly isHealthy: boolean;
  readonly isUnbindable: boolean;
  state: ItemState;
}

export class HandleIndex {
  readonly #items = new Map<string, Item>();
  /** By the provider of the first entry, then by signature. */
  readonly #groups = new Map<string, Map<string, Group>>();
  #seen = 0;

  get size(): number {
    return this.#items.size;
  }

  /** Adds a free handle, or takes in its newer version. One that is held stays held. */
  put(handle: Handle, isSuperseded = false): void {
    const { name, uid } = handle.metadata;
    const old = this.#items.get(name);
    this.remove(name);
    const isSame = old?.offer.uid === uid;
    const seen = isSame ? old.seen : this.#seen++;
    const item: Item = {
      offer: { name, uid, home: handleShardKey(handle) },
      group: this.#groupFor(handle),
      seen,
      merit: meritOf(handle, seen, isSuperseded),
      end: instantOf(handle.spec.lifespan?.end),
      isHealthy: healthOf(handle) !== false,
      isUnbindable: bindFaultOf(handle) !== undefined,
      state: 'held',
    };
    this.#items.set(name, item);
    item.group.aside.held++;
    if (!isSame || old.state !== 'held') this.release(name);
  }

  remove(name: string): void {
    const item = this.#items.get(name);
    if (!item) return;
    const { group } = item;
    takeOut(item);
    this.#items.delete(name);
    if (group.ranked.length + group.aside.held + group.aside.unhealthy + group.aside.expiring > 0) return;
    const provider = group.entries[0]!.provider.name;
    const siblings = this.#groups.get(provider)!;
    siblings.delete(group.signature);
    if (siblings.size === 0) this.#groups.delete(provider);
  }

  /** Takes a handle off offer until it is released. */
  hold(name: string): void {
    const item = this.#items.get(name);
    if (item) move(item, 'held');
  }

  /** Says whether the handle is on offer as a result. */
  release(name: string): boolean {
    const item = this.#items.get(name);
    if (item?.state !== 'held') return false;
    move(item, item.isHealthy ? 'on-offer' : 'unhealthy');
    return item.isHealthy;
  }

  *groups(): Iterable<Group> {
    for (const siblings of this.#groups.values()) yield* siblings.values();
  }

  groupOf(name: string): Group | undefined {
    return this.#items.get(name)?.group;
  }

  /** The best of that group's handles that the request does not pass over, whether or not they fit. */
  topOf(group: Group, request: Wanted | undefined, now: number): Offer | undefined {
    return topOf(group, request, now)?.offer;
  }

  /** The groups that could serve the request, going by their first provider and their origin alone. */
  groupsFor(provider: ProviderLookup, request: Wanted): Group[] {
    const groups = this.#groups.get(request.entries[0]?.provider.name ?? '')?.values() ?? [];
    return [...groups].filter(
      (group) => preferenceFor(request, group.pool) >= 0 && !whyClosed(provider, group, request),
    );
  }

  best(provider: ProviderLookup, request: Wanted, now: number): Offer | undefined {
    let best: { offer: Offer; rank: Rank } | undefined;
    for (const group of this.groupsFor(provider, request)) {
      const top = topOf(group, request, now);
      const fit = top && fitOf(provider, group.entries, request.entries);
      if (!fit) continue;
      const rank = rankOf([preferenceFor(request, group.pool), ...fit], top.merit);
      if (!best || compareRanks(rank, best.rank) < 0) best = { offer: top.offer, rank };
    }
    return best?.offer;
  }

  /** The offer for that handle, if it would still serve the request. */
  offerOf(name: string, provider: ProviderLookup, request: Wanted, now: number): Offer | undefined {
    const item = this.#items.get(name);
    if (!item?.isHealthy || endsTooSoon(item.end, now) || preferenceFor(request, item.group.pool) < 0) return undefined;
    if (whyClosed(provider, item.group, request)) return undefined;
    if (isPassedOver(item, request)) return undefined;
    return fitOf(provider, item.group.entries, request.entries) && item.offer;
  }

  #groupFor({ spec }: Handle): Group {
    const entries = (spec.resources ?? []).map(({ name, provider, template }) => ({
      name,
      provider: { name: provider.name },
      template,
    }));
    const pool = spec.resourcePool?.name;
    const signature = canonical([pool, spec.provider?.name, entries]);
    const provider = entries[0]!.provider.name;
    const siblings = this.#groups.get(provider) ?? new Map<string, Group>();
    const group = siblings.get(signature) ?? {
      signature,
      pool,
      provider: spec.provider?.name,
      entries,
      ranked: [],
      aside: { held: 0, unhealthy: 0, expiring: 0 },
    };
    this.#groups.set(provider, siblings.set(signature, group));
    return group;
  }
}

const isPassedOver = ({ offer, isUnbindable }: Item, { passOver }: Wanted): boolean =>
  passOver !== undefined && (isUnbindable || passOver.includes(offer.name));

function topOf({ ranked }: Group, request: Wanted | undefined, now: number): Item | undefined {
  while (endsTooSoon(ranked.at(-1)?.end, now)) move(ranked.at(-1)!, 'expiring');
  let index = ranked.length - 1;
  while (index >= 0 && (endsTooSoon(ranked[index]!.end, now) || (request && isPassedOver(ranked[index]!, request))))
    index--;
  return ranked[index];
}

function move(item: Item, state: ItemState): void {
  takeOut(item);
  item.state = state;
  if (state === 'on-offer') item.group.ranked.splice(positionOf(item), 0, item);
  else item.group.aside[state]++;
}

function takeOut(item: Item): void {
  const { ranked, aside } = item.group;
  if (item.state !== 'on-offer') aside[item.state]--;
  else if (ranked.at(-1) === item) ranked.pop();
  else ranked.splice(positionOf(item), 1);
}

/** Where the item is, or belongs. No two items have the same merit. */
function positionOf({ group: { ranked }, merit }: Item): number {
  let [low, high] = [0, ranked.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (compareRanks(ranked[middle]!.merit, merit) > 0) low = middle + 1;
    else high = middle;
  }
  return low;
}
