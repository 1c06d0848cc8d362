// What the cluster says of one provider's rollout.
import { pinsOf } from '../../../actors/rules/rollout/pins.js';
import { isNewOnly, snapshotOf } from '../../../actors/rules/rollout/revisions.js';
import type { Names } from '../../../protocols/api/names.js';
import type { Handle, Provider } from '../../../protocols/api/resources.js';
import { REVISION, type Revision, type Snapshot } from '../../../protocols/api/revision.js';
import { isTerminating } from '../../../protocols/kubernetes/object.js';
import { locateOperator, requireKind, type Reader } from '../reading.js';

export interface Rollout {
  readonly names: Names;
  readonly current: Snapshot;
  /** Oldest first. */
  readonly revisions: readonly Revision[];
  /** The handles that are on one of its revisions, oldest first. */
  readonly handles: readonly Handle[];
}

export async function readRollout(reader: Reader, name: string): Promise<Rollout> {
  const { api } = reader;
  await requireKind(reader, 'provider');
  const names = await locateOperator(reader);
  const scope = { namespace: names.namespace };
  const providers = new Map(
    (await api.list<Provider>(names.kinds.provider, scope)).map((one) => [one.metadata.name, one]),
  );
  const provider = providers.get(name);
  if (!provider) throw new Error(`there is no ResourceProvider ${name} in ${names.namespace}`);
  if (!isNewOnly(provider))
    throw new Error(`ResourceProvider ${name} has no spec.rollout.type: NewOnly, so it has no revisions of its own`);
  const [revisions, handles] = await Promise.all([
    api.list<Revision>(REVISION, { ...scope, labelSelector: names.keys.revisionHash }),
    api.list<Handle>(names.kinds.handle, scope),
  ]);
  return {
    names,
    current: snapshotOf({ provider: (linked) => providers.get(linked) }, provider),
    revisions: revisions.filter(({ data }) => data?.provider === name).sort((a, b) => a.revision - b.revision),
    handles: handles
      .filter((handle) => !isTerminating(handle) && pinsOf(names, handle).has(name))
      .sort((a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp)),
  };
}
