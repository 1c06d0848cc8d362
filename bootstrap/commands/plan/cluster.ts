// What a plan reads beyond the catalogue. A small change costs a few reads, and a large one a list for each kind.
import { ShardLabel } from '../../../actors/kernel/shard-label.js';
import { Requesters } from '../../../actors/replica/requesters.js';
import type { Cause } from '../../../actors/rules/plan/report.js';
import type { Definition } from '../../../actors/rules/provider/definition.js';
import { merge } from '../../../actors/rules/provider/merge.js';
import type { Names } from '../../../protocols/api/names.js';
import type { State } from '../../../protocols/api/resources.js';
import { REVISION, type Revision, type Snapshot } from '../../../protocols/api/revision.js';
import type { PatchOperation } from '../../../protocols/json/diff.js';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { ApiError, isForbidden, isKindNotServed } from '../../../protocols/kubernetes/errors.js';
import {
  keyOf,
  referenceTo,
  type Draft,
  type Kind,
  type ObjectReference,
} from '../../../protocols/kubernetes/object.js';
import { systemClock } from '../../../protocols/runtime/clock.js';
import { listIfAllowed } from '../reading.js';

/** After this many objects of a kind, the kind is listed. */
const SINGLE_READS = 20;

/** What the server said to a dry run. */
export interface Verdict {
  readonly refusal?: Cause;
  readonly notes: readonly string[];
}

export class Cluster {
  readonly requesters: Requesters;
  readonly #reads = new Map<string, Promise<State | undefined>>();
  readonly #kinds = new Map<string, { reads: number; all?: Promise<Map<string, State> | undefined> }>();
  readonly #served = new Map<string, Promise<(Kind & { namespaced: boolean }) | undefined>>();
  readonly #dryRuns = new Map<string, Promise<State | ApiError>>();
  readonly #verdicts = new Map<string, Promise<Verdict>>();

  constructor(
    private readonly api: KubernetesApi,
    private readonly names: Names,
  ) {
    const get = (reference: ObjectReference) => this.find(reference);
    this.requesters = new Requesters({ get } as KubernetesApi, systemClock, Infinity);
  }

  /** The kind in that version, else in another. Undefined if none is served. */
  served({ apiVersion, kind }: Kind): Promise<(Kind & { namespaced: boolean }) | undefined> {
    return once(this.#served, `${apiVersion} ${kind}`, () =>
      this.api.resolve({ apiVersion, kind }).catch(async (error: unknown) => {
        if (!isKindNotServed(error)) throw error;
        const other = await this.api.otherVersionOf({ apiVersion, kind });
        return other && this.api.resolve(other);
      }),
    );
  }

  /** As the operator sees it, which is without the shard label. */
  async find(reference: ObjectReference): Promise<State | undefined> {
    const state = await this.#read(reference);
    return state && new ShardLabel(this.names.keys.shard).hide(state);
  }

  async #read(reference: ObjectReference): Promise<State | undefined> {
    const served = await this.served(reference);
    if (!served || (served.namespaced && !reference.namespace)) return undefined;
    const kind = { apiVersion: served.apiVersion, kind: served.kind };
    const address = { name: reference.name, namespace: served.namespaced ? reference.namespace : undefined };
    const id = `${kind.apiVersion} ${kind.kind}`;
    return once(this.#reads, `${id} ${keyOf(address)}`, async () => {
      const known = once(this.#kinds, id, () => ({ reads: 0 }));
      if (++known.reads > SINGLE_READS) known.all ??= this.#list(kind);
      const all = await known.all;
      if (all) return all.get(keyOf(address));
      return this.api.get<State>({ ...kind, ...address }).catch((error: unknown) => {
        if (!isForbidden(error)) throw error;
        throw new Error(`a plan has to read ${kind.kind} ${keyOf(address)}, and you may not`, { cause: error });
      });
    });
  }

  async revision(name: string): Promise<Snapshot | undefined> {
    const found = await this.find({ ...REVISION, name, namespace: this.names.namespace });
    const snapshot = (found as Revision | undefined)?.data;
    return snapshot?.specs && snapshot;
  }

  /** What the server would make of that patch, or its refusal. Patches with the same `likeness` share one answer. */
  dryRun(state: State, operations: readonly PatchOperation[], likeness: string): Promise<State | ApiError> {
    return once(this.#dryRuns, likeness, () => this.dryPatch(state, operations));
  }

  dryPatch(
    state: State,
    operations: readonly PatchOperation[],
    onWarning?: (text: string) => void,
  ): Promise<State | ApiError> {
    return this.api.patch<State>(referenceTo(state), operations, { dryRun: true, onWarning }).catch(refusal);
  }

  /** Only the first to ask about a kind of change has it tried. */
  verdict(likeness: string, sample: () => Promise<Verdict>): Promise<Verdict> {
    return once(this.#verdicts, likeness, sample);
  }

  /** The uid keeps it from trying a create. */
  dryApply(
    { metadata: { uid } }: State,
    body: Definition,
    onWarning?: (text: string) => void,
  ): Promise<State | ApiError> {
    const sent = merge(body, { metadata: { uid } }) as Definition;
    return this.api.apply<State>(sent as Draft<State>, { dryRun: true, force: true, onWarning }).catch(refusal);
  }

  async #list(kind: Kind): Promise<Map<string, State> | undefined> {
    const all = await listIfAllowed<State>(this.api, kind, {});
    return all && new Map(all.map((state) => [keyOf(state.metadata), state]));
  }
}

function refusal(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  throw error;
}

function once<T>(known: Map<string, T>, key: string, make: () => NoInfer<T>): T {
  if (!known.has(key)) known.set(key, make());
  return known.get(key)!;
}
