// What templates see as `resource_claim`, `resource_handle` and `resource_provider` (T24): flat records that share
// the stored object's parts, so making one copies next to nothing.
import { guidOf, type Names } from '../../../protocols/api/names.js';
import type { Claim, Handle, Parameter, Provider } from '../../../protocols/api/resources.js';
import { instantOf } from '../../../protocols/api/time.js';
import { own, put, type Json, type JsonObject } from '../../../protocols/json/value.js';
import { referenceTo, type Metadata } from '../../../protocols/kubernetes/object.js';
import { cached } from './context.js';
import { fill } from './merge.js';

export type View = Readonly<Record<string, unknown>>;

/** Annotations in which tools keep a copy of the whole object. */
export function isCopyOfObject(annotation: string): boolean {
  return (
    annotation === 'kubectl.kubernetes.io/last-applied-configuration' ||
    annotation.endsWith('/last-handled-configuration') ||
    annotation === 'kapp.k14s.io/original'
  );
}

/** The metadata less some annotations. An emptied map is left out. */
export function withoutAnnotations(metadata: Metadata, drop: (key: string, value: string) => boolean): Metadata {
  if (!metadata.annotations) return metadata;
  const all = Object.entries(metadata.annotations);
  const kept = all.filter(([key, value]) => !drop(key, value));
  if (kept.length > 0 && kept.length === all.length) return metadata;
  const { annotations, ...rest } = metadata;
  return kept.length > 0 ? { ...rest, annotations: Object.fromEntries(kept) } : rest;
}

function datetimeOf(timestamp: string | undefined): Date | null {
  const ms = instantOf(timestamp);
  return ms === undefined ? null : new Date(ms);
}

function commonView(object: Claim | Handle, metadata: Metadata, status: object | undefined): Record<string, unknown> {
  return {
    metadata,
    meta: metadata,
    spec: object.spec,
    name: metadata.name,
    namespace: metadata.namespace ?? null,
    status: status ?? {},
    labels: metadata.labels ?? {},
    annotations: metadata.annotations ?? {},
    uid: metadata.uid ?? null,
    kind: object.kind,
    creation_timestamp: metadata.creationTimestamp ?? null,
    deletion_timestamp: metadata.deletionTimestamp ?? null,
    reference: referenceTo(object),
    resources: object.spec.resources ?? [],
    status_resources: object.status?.resources ?? [],
    has_resource_provider: object.spec.provider !== undefined,
    resource_provider_name: object.spec.provider?.name ?? null,
  };
}

/** The spec as it would be with its defaults written in, for a claim that has them in its status (C10). */
export function defaultedSpec({ spec, status }: Claim): Claim['spec'] {
  if (!status?.templateDefaults || !spec.resources) return spec;
  const resources = spec.resources.map((entry, index) => {
    const template = fill(entry.template ?? {}, status.templateDefaults![index] ?? {});
    const provider = status.resources?.[index]?.provider ?? entry.provider;
    return { ...entry, ...(provider && { provider }), ...(Object.keys(template).length > 0 && { template }) };
  });
  return { ...spec, resources };
}

export function claimView(names: Names, claim: Claim | undefined): View | null {
  if (!claim) return null;
  const { metadata, status } = claim;
  const spec = defaultedSpec(claim);
  const handle = status?.resourceHandle;
  const lifespan = status?.lifespan;
  const start = lifespan?.start ?? spec.lifespan?.start ?? metadata.creationTimestamp;
  return Object.assign(commonView({ ...claim, spec }, metadata, status), {
    parameter_values: status?.provider?.parameterValues ?? {},
    // Undefined rather than none, so that a template fails and grants nothing to a user called None.
    claimant: status?.claimant?.name,
    has_resource_handle: handle !== undefined,
    resource_handle_name: handle?.name ?? null,
    resource_handle_namespace: handle?.namespace ?? null,
    is_detached: handle?.detached === true,
    resource_pool_name: own(metadata.annotations, names.keys.poolName) ?? null,
    approval_state: status?.approval?.state ?? null,
    is_approved: handle !== undefined || status?.approval?.state === 'approved',
    lifespan_start_timestamp: start ?? null,
    lifespan_start_datetime: datetimeOf(start),
    lifespan_end_timestamp: lifespan?.end ?? null,
    lifespan_end_datetime: datetimeOf(lifespan?.end),
    lifespan_first_ready_timestamp: lifespan?.firstReady ?? null,
    lifespan_first_ready_datetime: datetimeOf(lifespan?.firstReady),
    lifespan_maximum: lifespan?.maximum ?? null,
    lifespan_relative_maximum: lifespan?.relativeMaximum ?? null,
    requested_lifespan_end_timestamp: spec.lifespan?.end ?? null,
    requested_lifespan_end_datetime: datetimeOf(spec.lifespan?.end),
  });
}

/** A reconcile asks for the same view several times in a row. Keeping one for every handle would cost too much memory. */
let last: { names: Names; handle: Handle; view: View } | undefined;

export function handleView(names: Names, handle: Handle | undefined): View | null {
  if (!handle) return null;
  if (last?.handle !== handle || last.names !== names) last = { names, handle, view: viewOfHandle(names, handle) };
  return last.view;
}

function viewOfHandle(names: Names, handle: Handle): View {
  const { spec } = handle;
  // Whoever learns the seed can work out every password of the handle. A restore by `kubectl apply` copies it into
  // another annotation, and Poolboy's framework copies all annotations into the status.
  const seedKey = names.keys.randomSeed;
  const metadata = withoutAnnotations(handle.metadata, (key, value) => key === seedKey || value.includes(seedKey));
  const { diffBase, kopf, ...status } = (handle.status ?? {}) as JsonObject;
  return Object.assign(commonView(handle, metadata, status), {
    guid: guidOf(metadata),
    vars: spec.vars ?? {},
    parameter_values: spec.provider?.parameterValues ?? {},
    preference_score: spec.preferenceScore ?? 0,
    resource_annotations: spec.resourceAnnotations ?? {},
    resource_labels: spec.resourceLabels ?? {},
    is_bound: spec.resourceClaim !== undefined,
    resource_claim_name: spec.resourceClaim?.name ?? null,
    resource_claim_namespace: spec.resourceClaim?.namespace ?? null,
    is_from_resource_pool: spec.resourcePool !== undefined,
    resource_pool_name: spec.resourcePool?.name ?? null,
    resource_pool_namespace: spec.resourcePool?.namespace ?? null,
    is_ready: handle.status?.ready ?? null,
    is_healthy: healthOf(handle) ?? null,
    lifespan_end_timestamp: spec.lifespan?.end ?? null,
    lifespan_end_datetime: datetimeOf(spec.lifespan?.end),
  });
}

/** The default that needs no rendering. Null is no default, but `0`, `false` and empty text are (P18). */
export function staticDefaultOf(parameter: Parameter): Json | undefined {
  return parameter.default?.value ?? parameter.validation?.openAPIV3Schema?.default ?? undefined;
}

export const staticDefaults = cached((provider: Provider): JsonObject => {
  const defaults: JsonObject = {};
  for (const parameter of provider.spec.parameters ?? []) {
    const value = staticDefaultOf(parameter);
    if (parameter.name !== undefined && value !== undefined) put(defaults, parameter.name, value);
  }
  return defaults;
});

export const providerView = cached((provider: Provider): View => {
  const { metadata, spec } = provider;
  return {
    metadata,
    meta: metadata,
    spec,
    name: metadata.name,
    namespace: metadata.namespace ?? null,
    vars: spec.vars ?? {},
    parameter_defaults: staticDefaults(provider),
    resource_name: spec.resourceName || metadata.name,
  };
});

/** Whether a handle is fit to hand out: healthy, unhealthy or unknown (H7). */
export function healthOf(handle: Handle): boolean | undefined {
  const entries = handle.status?.resources;
  if (!entries) return undefined;
  if (entries.some((entry) => entry.healthy === false)) return false;
  return entries.some((entry) => entry.waitingFor && entry.healthy === undefined) ? undefined : true;
}
