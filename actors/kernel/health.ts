// Whether this replica can work: it reaches the API server, and can watch every kind that it requires.
import type { KubernetesApi, Watch } from '../../protocols/kubernetes/api.js';
import { isKindNotServed, type ApiError } from '../../protocols/kubernetes/errors.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import type { ReplicaGroup } from '../sharding/replica-group.js';
import { LASTING_TROUBLE_MS } from '../sharding/stand-aside.js';

export class Health {
  /** By their source, oldest first. */
  readonly #troubles = new Map<unknown, string>();
  #troubledSince: number | undefined;
  #reachability: Watch | undefined;

  constructor(
    private readonly api: KubernetesApi,
    private readonly group: ReplicaGroup,
    private readonly runtime: Runtime,
  ) {
    const help = 'Whether this replica reaches the API server, and may watch the kinds that it requires.';
    runtime.metrics.gauge({ name: 'poolkeeper_can_work', help, labels: [] }, () => [[{}, Number(this.canWork)]]);
  }

  /** A watch that breaks and is mended at once does not count. */
  get canWork(): boolean {
    const now = this.runtime.clock.monotonic();
    return now - (this.#troubledSince ?? now) < LASTING_TROUBLE_MS;
  }

  /** A missing CRD is missing for every replica, and the actors of the other kinds must go on. */
  watchTroubled(store: unknown, error: ApiError | undefined): void {
    this.#note(store, isKindNotServed(error) ? undefined : error?.message);
  }

  /** Checking on the API server is worth its cost only while another replica could take over. */
  start(): void {
    if (this.group.hasPeers === undefined) return;
    this.#reachability = this.api.watchReachability?.({
      isWanted: () => this.group.hasPeers === true,
      trouble: (why) => this.#note(this.api, why),
    });
  }

  stop(): void {
    this.#reachability?.stop();
  }

  #note(source: unknown, why: string | undefined): void {
    if (why === undefined) this.#troubles.delete(source);
    else this.#troubles.set(source, why);
    const trouble: string | undefined = this.#troubles.get(this.api) ?? this.#troubles.values().next().value;
    this.#troubledSince = trouble === undefined ? undefined : (this.#troubledSince ?? this.runtime.clock.monotonic());
    this.group.setTrouble?.(trouble);
  }
}
