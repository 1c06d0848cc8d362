// Who asked for a namespace, as OpenShift records it (P35, P36). Handles of one namespace share the reads.
import type { State } from '../../protocols/api/resources.js';
import type { JsonObject } from '../../protocols/json/value.js';
import type { CallOptions, KubernetesApi } from '../../protocols/kubernetes/api.js';
import { ApiError, isKindNotServed } from '../../protocols/kubernetes/errors.js';
import type { Clock } from '../../protocols/runtime/clock.js';
import type { Requester } from '../rules/provider/definition.js';

interface Lookup {
  readonly serial: number;
  readonly until: number;
  readonly requester: Promise<Requester | undefined>;
  /** Once it has come. Null if there is no requester. */
  answer?: Requester | null;
}

export class Requesters {
  readonly #api: KubernetesApi;
  readonly #clock: Clock;
  readonly #maxAgeMs: number;
  /** By namespace, oldest first. */
  readonly #lookups = new Map<string, Lookup>();
  #serial = 0;

  constructor(api: KubernetesApi, clock: Clock, maxAgeMs: number) {
    this.#api = api;
    this.#clock = clock;
    this.#maxAgeMs = maxAgeMs;
  }

  /** Pass this to `of` later, to get an answer that was read after now. */
  mark(): number {
    return this.#serial;
  }

  of(namespace: string, mark = 0): Promise<Requester | undefined> {
    const time = this.#clock.monotonic();
    for (const [key, { until }] of this.#lookups) {
      if (until > time) break;
      this.#lookups.delete(key);
    }
    const known = this.#lookups.get(namespace);
    if (known && known.serial > mark) return known.requester;
    const lookup: Lookup = { serial: ++this.#serial, until: time + this.#maxAgeMs, requester: this.#read(namespace) };
    this.#lookups.delete(namespace);
    this.#lookups.set(namespace, lookup);
    lookup.requester.then(
      (requester) => (lookup.answer = requester ?? null),
      () => this.#lookups.get(namespace) === lookup && this.#lookups.delete(namespace),
    );
    return lookup.requester;
  }

  /** Whether `of` would give that answer without a read. */
  isStill(namespace: string, requester: Requester | undefined): boolean {
    const known = this.#lookups.get(namespace);
    return known?.answer === (requester ?? null) && known.until > this.#clock.monotonic();
  }

  async #read(namespace: string): Promise<Requester | undefined> {
    const call = { flow: namespace };
    const found = await this.#api.get({ apiVersion: 'v1', kind: 'Namespace', name: namespace }, call);
    const name = found?.metadata.annotations?.['openshift.io/requester'];
    if (!name) return undefined;
    const user = (await this.#get('User', name, call)) ?? { metadata: { name }, identities: [] };
    const identities = await Promise.all(
      (Array.isArray(user.identities) ? user.identities : []).map(
        async (identity) =>
          (await this.#get('Identity', String(identity), call)) ?? { metadata: { name: identity }, extra: {} },
      ),
    );
    return { user, identities };
  }

  async #get(kind: string, name: string, call: CallOptions): Promise<JsonObject | undefined> {
    try {
      return await this.#api.get<State>({ apiVersion: 'user.openshift.io/v1', kind, name }, call);
    } catch (error) {
      // A 400 is for a name that no object can have.
      if (isKindNotServed(error) || (error instanceof ApiError && error.code === 400)) return undefined;
      throw error;
    }
  }
}
