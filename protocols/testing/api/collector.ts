// The part that kube-controller-manager plays: it collects dependents whose owners are gone (R77), and empties
// namespaces (R75) and CRDs (R74) that are being deleted. Like the real one, it acts after the write has been answered.
import type { JsonObject } from '../../json/value.js';
import type { Clock } from '../../runtime/clock.js';
import { isTerminating, type DraftMetadata, type OwnerReference } from '../../kubernetes/object.js';
import { DEFINITIONS, NAMESPACES } from './built-ins.js';
import type { Catalogue } from './catalogue.js';
import { copyOf, type Commit, type Entry, type Store } from './store.js';
import { CLEANUP_FINALIZER, POLICY_FINALIZERS, type Writes } from './writes.js';

const { Foreground: FOREGROUND, Orphan: ORPHAN } = POLICY_FINALIZERS;

export class Collector {
  readonly #byUid = new Map<string, Entry>();
  /** From an owner's uid to the uids of its dependents. */
  readonly #dependents = new Map<string, Set<string>>();
  /** Terminating namespaces and CRDs whose content has been told to go. */
  readonly #emptying = new Set<string>();
  readonly #due = new Set<string>();

  constructor(
    private readonly store: Store,
    private readonly catalogue: Catalogue,
    private readonly writes: Writes,
    private readonly clock: Clock,
    private readonly delayMs: number,
  ) {}

  committed({ type, entry, previous }: Commit): void {
    const { uid, ownerReferences = [], deletionTimestamp } = entry.object.metadata;
    for (const owner of previous?.object.metadata.ownerReferences ?? []) {
      const siblings = this.#dependents.get(owner.uid);
      if (siblings?.delete(uid) && siblings.size === 0) this.#dependents.delete(owner.uid);
      if (this.#byUid.get(owner.uid)?.object.metadata.deletionTimestamp) this.#visit(owner.uid);
    }
    if (type === 'DELETED') {
      this.#byUid.delete(uid);
      this.#emptying.delete(uid);
      for (const other of [...(this.#dependents.get(uid) ?? []), ...this.#emptying]) this.#visit(other);
      return;
    }
    this.#byUid.set(uid, entry);
    for (const owner of ownerReferences) {
      this.#dependents.set(owner.uid, (this.#dependents.get(owner.uid) ?? new Set<string>()).add(uid));
    }
    if (deletionTimestamp || ownerReferences.some((owner) => !this.#holds(owner, entry))) this.#visit(uid);
  }

  #visit(uid: string): void {
    if (this.#due.size === 0) this.clock.after(this.delayMs, () => this.#work());
    this.#due.add(uid);
  }

  #work(): void {
    const due = [...this.#due];
    this.#due.clear();
    for (const uid of due) {
      const entry = this.#byUid.get(uid);
      if (!entry) continue;
      if (!isTerminating(entry.object)) this.#collect(entry);
      else if (entry.served === NAMESPACES) this.#emptyNamespace(entry);
      else if (entry.served === DEFINITIONS) this.#emptyKind(entry);
      else this.#releaseDependents(entry);
    }
  }

  /** An owner that cannot be looked up at all holds its dependent for ever. */
  #holds(reference: OwnerReference, { object }: Entry): boolean {
    const served = this.catalogue.byKind(reference);
    if (!served || (served.namespaced && !object.metadata.namespace)) return true;
    const owner = this.store.get(served, object.metadata.namespace, reference.name)?.object.metadata;
    return owner?.uid === reference.uid && !(owner.deletionTimestamp && owner.finalizers?.includes(FOREGROUND));
  }

  #collect(entry: Entry): void {
    const owners = entry.object.metadata.ownerReferences ?? [];
    const left = owners.filter((owner) => this.#holds(owner, entry));
    if (left.length === owners.length) return;
    if (left.length > 0) return this.#edit(entry, { ownerReferences: left });
    const isAwaited = this.#dependents.has(entry.object.metadata.uid) && owners.some(({ uid }) => this.#byUid.has(uid));
    this.writes.delete(entry, { propagationPolicy: isAwaited ? 'Foreground' : 'Background' });
  }

  #releaseDependents(entry: Entry): void {
    const { uid, finalizers = [] } = entry.object.metadata;
    const dependents = (): Entry[] => [...(this.#dependents.get(uid) ?? [])].map((each) => this.#byUid.get(each)!);
    const ownersOf = ({ object }: Entry): OwnerReference[] => object.metadata.ownerReferences ?? [];
    if (finalizers.includes(ORPHAN)) {
      for (const each of dependents()) {
        this.#edit(each, { ownerReferences: ownersOf(each).filter((owner) => owner.uid !== uid) });
      }
      this.#finish(uid, ORPHAN);
    } else if (finalizers.includes(FOREGROUND)) {
      for (const each of dependents()) if (!isTerminating(each.object)) this.#collect(each);
      const blocks = (owner: OwnerReference): boolean => owner.uid === uid && owner.blockOwnerDeletion === true;
      if (!dependents().some((each) => ownersOf(each).some(blocks))) this.#finish(uid, FOREGROUND);
    }
  }

  #emptyNamespace(entry: Entry): void {
    const { name, finalizers } = entry.object.metadata;
    const collections = [...this.store.collections.values()];
    this.#deleteContent(entry, () => collections.flatMap((collection) => collection.list(name)));
    if (!finalizers && !collections.some(({ namespaces }) => namespaces.has(name))) this.store.remove(entry);
  }

  #emptyKind(entry: Entry): void {
    const collection = this.store.collection(entry.object.metadata.name);
    this.#deleteContent(entry, () => collection.list());
    if (collection.namespaces.size === 0) this.#finish(entry.object.metadata.uid, CLEANUP_FINALIZER);
  }

  #deleteContent({ object }: Entry, content: () => Entry[]): void {
    if (this.#emptying.has(object.metadata.uid)) return;
    this.#emptying.add(object.metadata.uid);
    for (const each of content()) this.writes.delete(each);
  }

  #finish(uid: string, finalizer: string): void {
    const entry = this.#byUid.get(uid);
    if (entry)
      this.#edit(entry, { finalizers: entry.object.metadata.finalizers?.filter((name) => name !== finalizer) });
  }

  #edit(entry: Entry, metadata: DraftMetadata): void {
    const copy = copyOf(entry.served, entry);
    Object.assign(copy.metadata, metadata);
    this.writes.update(entry.served, entry, copy as unknown as JsonObject);
  }
}
