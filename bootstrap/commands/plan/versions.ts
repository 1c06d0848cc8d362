// One version of the catalogue, as the rules ask for it.
import type { Catalogue } from '../../../actors/rules/plan/catalogue.js';
import type { Context } from '../../../actors/rules/provider/context.js';
import { contextOf } from '../../../actors/rules/provider/objects.js';
import { pinned, pinsOf } from '../../../actors/rules/rollout/pins.js';
import { atRevisions, revisionName, snapshotOf } from '../../../actors/rules/rollout/revisions.js';
import type { Handle, Provider } from '../../../protocols/api/resources.js';
import type { Snapshot } from '../../../protocols/api/revision.js';
import type { Cluster } from './cluster.js';

export class CatalogueVersion {
  readonly context: Context;
  readonly #snapshots = new Map<string, Snapshot>();

  constructor(
    readonly catalogue: Catalogue,
    settings: Omit<Context, 'provider'>,
  ) {
    this.context = contextOf(settings, catalogue.providers);
  }

  readonly everyProvider = (): Provider[] => [...this.catalogue.providers.values()];

  /** The provider's current revision. */
  snapshot(name: string): Snapshot | undefined {
    const provider = this.context.provider(name);
    if (provider && !this.#snapshots.has(name)) this.#snapshots.set(name, snapshotOf(this.context, provider));
    return this.#snapshots.get(name);
  }

  /** The providers as that handle sees them, and those of which it stays on a revision other than the current one. */
  async seenBy(handle: Handle, cluster: Cluster): Promise<{ context: Context; behind: string[] }> {
    const [snapshots, lost, behind] = [[] as Snapshot[], [] as string[], [] as string[]];
    for (const [provider, hash] of pinsOf(this.context.names, pinned(this.context, handle))) {
      const current = this.snapshot(provider);
      if (current?.hash !== hash) behind.push(provider);
      const snapshot = current?.hash === hash ? current : await cluster.revision(revisionName({ provider, hash }));
      if (snapshot) snapshots.push(snapshot);
      else lost.push(provider);
    }
    return { context: atRevisions(this.context, snapshots, lost), behind };
  }
}

export interface Comparing {
  readonly cluster: Cluster;
  readonly before: CatalogueVersion;
  readonly after: CatalogueVersion;
}
