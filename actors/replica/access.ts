// Applies the `access` rules of providers and pools to a namespace, and wakes those who were refused when that may
// have changed. Where no rule counts, it makes no request.
import type { AccessRule, Handle, Pool, Provider } from '../../protocols/api/resources.js';
import { equal } from '../../protocols/json/value.js';
import { conditionOf } from '../../protocols/kubernetes/conditions.js';
import { StoreIndex } from '../kernel/store-index.js';
import type { Store } from '../kernel/store.js';
import { watch, type Wake, type Watch } from '../kernel/watch.js';
import { NO_TERMS, poolsClosedTo, ruleFor, termsOf, type Guard, type Terms } from '../rules/access/terms.js';
import type { Labels } from '../rules/label-selector.js';
import { Problem } from '../rules/problems.js';
import type { Holdings } from '../rules/queue/fair-queue.js';
import { holdingKey } from '../rules/queue/positions.js';
import { ClaimLimits, type Caller, type LimitsHost } from './claim-limits.js';
import { holderOf, type HandleDigest } from './digests.js';
import { Namespaces } from './namespaces.js';

interface AccessHost extends LimitsHost {
  readonly pools: Store<Pool>;
  readonly providers: Store<Provider>;
}

const GUARDED = 'guarded';
const POOL_RULES = 'access:pools';

/** The topic of a namespace's labels and of the room under its limits. */
export const accessTopic = (namespace: string): string => `access:namespace:${namespace}`;

export class Access {
  readonly limits: ClaimLimits;
  readonly #host: AccessHost;
  readonly #pools: Store<Pool>;
  readonly #guardedPools: StoreIndex<Pool, undefined>;
  readonly #namespaces: Namespaces;
  #byHolder?: StoreIndex<Handle, HandleDigest>;

  constructor(host: AccessHost) {
    this.#host = host;
    this.#pools = host.pools;
    this.#namespaces = new Namespaces(host.kernel);
    this.limits = new ClaimLimits(host, this.#namespaces);
    this.#guardedPools = new StoreIndex(host.pools, ({ object }) => object.spec.access && GUARDED);
    for (const store of [host.pools, host.providers])
      store.subscribe(({ after }) => after?.object.spec.access && this.#namespaces.watch());
    exportRefusals(host);
  }

  /** Whether a change to a namespace's labels would be noticed, where that matters. */
  get seesLabels(): boolean {
    return !this.#namespaces.isBlind;
  }

  get hasGuardedPools(): boolean {
    return this.#guardedPools.count(GUARDED) > 0;
  }

  /** Indexed on first use, so that an installation where nobody waits does not pay for it. */
  readonly holdings: Holdings = (namespace, pool) =>
    (this.#byHolder ??= new StoreIndex(this.#host.handles, holderOf)).count(holdingKey(namespace, pool));

  /**
   * Providers are not among these, since a turn depends on each that it looks up. Room under a limit wakes every handle
   * that was refused, but of the claims only those whose turn it is.
   */
  watches(of: 'claims' | 'handles' = 'handles'): Watch<Wake>[] {
    return [
      watch(this.#namespaces.relabelled, (namespace) => ({ topic: accessTopic(namespace) })),
      of === 'claims'
        ? watch(this.limits.admitted, (key) => key)
        : watch(this.limits.freed, (namespace) => ({ topic: accessTopic(namespace) })),
      watch(
        this.#pools,
        ({ before, after }) => !equal(before?.object.spec.access, after?.object.spec.access) && { topic: POOL_RULES },
      ),
    ];
  }

  /** Throws AccessDenied unless each of the guards has a rule for the namespace. */
  async termsFor(
    turn: Caller,
    namespace: string,
    guards: readonly Guard[],
    listed?: readonly string[],
  ): Promise<Terms> {
    return guards.length === 0 ? NO_TERMS : termsOf(guards, namespace, await this.#labelsOf(turn, namespace), listed);
  }

  /** The rule that applies to the namespace, for each of the guards that admit it. */
  async rulesFor<G extends Guard>(turn: Caller, namespace: string, guards: readonly G[]): Promise<Map<G, AccessRule>> {
    const labels = guards.length > 0 ? await this.#labelsOf(turn, namespace) : undefined;
    const rules = guards.map((guard) => [guard, ruleFor(guard, namespace, labels)] as const);
    return new Map(rules.filter((one): one is [G, AccessRule] => !(one[1] instanceof Problem)));
  }

  get guardedPools(): Pool[] {
    return this.#guardedPools.find(GUARDED).map(({ object }) => object);
  }

  /** The names of the pools that refuse the namespace. */
  async closedPools(turn: Caller, namespace: string): Promise<string[]> {
    if (!this.hasGuardedPools) return [];
    return this.#closedTo(namespace, await this.#labelsOf(turn, namespace));
  }

  /** The same from the cache, where a mistake does no harm. */
  peekClosedPools(namespace: string): string[] {
    return this.#closedTo(namespace, this.#namespaces.peek(namespace)?.labels);
  }

  #closedTo(namespace: string, labels: Labels | undefined): string[] {
    return poolsClosedTo(this.guardedPools, namespace, labels);
  }

  async #labelsOf(turn: Caller, namespace: string): Promise<Labels | undefined> {
    turn.dependOn(POOL_RULES);
    turn.dependOn(accessTopic(namespace));
    return (await this.#namespaces.get(namespace, turn.call))?.labels;
  }
}

/** Counted when scraped, so that it costs a claim nothing. */
function exportRefusals({ kernel, claims }: AccessHost): void {
  const help = "Unbound claims that access rules hold back, among this replica's";
  kernel.runtime.metrics.gauge({ name: 'poolkeeper_claims_without_access', help, labels: ['reason'] }, () => {
    const reasons = [...claims.entries()]
      .filter(({ digest }) => digest.wantsHandle && kernel.group.owns(digest.shardKey))
      .map(({ object }) => conditionOf(object.status?.conditions, 'Bound')?.reason);
    return ['AccessDenied', 'LimitReached'].map((reason) => [
      { reason },
      reasons.filter((one) => one === reason).length,
    ]);
  });
}
