// What a revision of a provider holds, and what a handle on one sees (P58, P59).
import { createHash } from 'node:crypto';
import type { Names } from '../../../protocols/api/names.js';
import type { Parameter, Provider, ProviderSpec } from '../../../protocols/api/resources.js';
import { REVISION, type Revision, type Snapshot } from '../../../protocols/api/revision.js';
import { canonical, own } from '../../../protocols/json/value.js';
import type { Draft } from '../../../protocols/kubernetes/object.js';
import { cached, type Context } from '../provider/context.js';
import { contextOf } from '../provider/objects.js';
import { staticDefaultOf } from '../provider/views.js';

/** These protect the cluster or its tenants, so they always come from the provider as it is now. */
export const GUARDS: readonly string[] = [
  'access',
  'adoption',
  'approval',
  'catalogue',
  'costPerHour',
  'deletion',
  'disableCreation',
  'lifespan',
  'linkOnly',
  'maxLeadTime',
  'paused',
  'redactState',
  'requireParameters',
  'rollout',
  'validation',
];

const HASH_LENGTH = 10;
const hashOf = (value: unknown): string =>
  createHash('sha256').update(canonical(value)).digest('hex').slice(0, HASH_LENGTH);

const part = (spec: ProviderSpec, guards: boolean): ProviderSpec =>
  Object.fromEntries(Object.entries(spec).filter(([field]) => GUARDS.includes(field) === guards));

const hashOfSpec = cached((spec: ProviderSpec) => hashOf(part(spec, false)));

export function isNewOnly(provider: Provider | undefined): provider is Provider {
  return provider?.spec.rollout?.type === 'NewOnly';
}

/** The current revision. An edit to guards alone leaves its hash as it is. */
export function snapshotOf({ provider: lookUp }: Pick<Context, 'provider'>, provider: Provider): Snapshot {
  const { name } = provider.metadata;
  const specs = new Map([[name, provider.spec]]);
  for (const spec of specs.values()) {
    for (const link of spec.linkedResourceProviders ?? []) {
      const linked = !specs.has(link.name) && lookUp(link.name);
      if (linked) specs.set(link.name, linked.spec);
    }
  }
  const hash = hashOf([...specs].map(([name, spec]) => [name, hashOfSpec(spec)]));
  return { provider: name, hash, specs: Object.fromEntries(specs) };
}

export function revisionName({ provider, hash }: Pick<Snapshot, 'provider' | 'hash'>): string {
  return `${provider.slice(0, 252 - HASH_LENGTH).replace(/\W+$/, '')}-${hash}`;
}

/** The ControllerRevision to create, numbered after those that the provider has. */
export function newRevision(
  names: Names,
  snapshot: Snapshot,
  others: readonly Revision[],
): Draft<Revision> & { metadata: { name: string } } {
  const numbers = others.flatMap(({ data, revision }) => (data?.provider === snapshot.provider ? revision : []));
  const labels = { [names.keys.revisionHash]: snapshot.hash };
  const metadata = { name: revisionName(snapshot), namespace: names.namespace, labels };
  return { ...REVISION, metadata, revision: Math.max(0, ...numbers) + 1, data: snapshot };
}

/**
 * The context of a handle on those revisions; the first that holds a provider counts. A provider that is `lost`, whose
 * revision cannot be had, is not found at all: its current version would be an update that nobody asked for.
 */
export function atRevisions(context: Context, snapshots: readonly Snapshot[], lost: readonly string[] = []): Context {
  if (snapshots.length + lost.length === 0) return context;
  const provider = (name: string): Provider | undefined => {
    const current = context.provider(name);
    const snapshot = snapshots.find(({ specs }) => Object.hasOwn(specs, name));
    if (!snapshot) return lost.length > 0 ? undefined : current;
    const spec = own(snapshot.specs, name)!;
    if (current) return hashOfSpec(spec) === hashOfSpec(current.spec) ? current : guardedBy(spec)(current);
    // A link may be deleted once the provider no longer has it, while handles on earlier revisions still do.
    const owner = context.provider(snapshot.provider);
    return owner && { ...owner, metadata: { ...owner.metadata, name, generation: undefined }, spec, status: undefined };
  };
  return contextOf(context, { get: provider });
}

/** It has no generation, since it is not what any generation of the provider said. */
const guardedBy = cached((spec: ProviderSpec) =>
  cached((current: Provider): Provider => ({
    ...current,
    metadata: { ...current.metadata, generation: undefined },
    spec: {
      ...part(spec, false),
      ...part(current.spec, true),
      parameters: spec.parameters?.map((parameter) => withCurrentChecks(parameter, current)),
    },
  })),
);

/** What a claim may set a parameter to is a guard as well. */
function withCurrentChecks(parameter: Parameter, { spec }: Provider): Parameter {
  const current = spec.parameters?.find(({ name }) => name === parameter.name);
  if (!current) return parameter;
  // A schema can hold a default, which is no guard.
  const { default: dropped, ...schema } = current.validation?.openAPIV3Schema ?? {};
  return {
    ...parameter,
    allowUpdate: current.allowUpdate,
    validation: current.validation && {
      ...current.validation,
      openAPIV3Schema: current.validation.openAPIV3Schema && schema,
    },
    default: { ...parameter.default, value: staticDefaultOf(parameter) },
  };
}
