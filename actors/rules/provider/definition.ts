// Builds the object that an entry should have (P30 to P34).
import { guidOf, type Names } from '../../../protocols/api/names.js';
import type { Provider } from '../../../protocols/api/resources.js';
import { valueAt } from '../../../protocols/json/pointer.js';
import { isObject, type Json, type JsonObject } from '../../../protocols/json/value.js';
import { apiGroupOf, type DraftMetadata, type ObjectReference } from '../../../protocols/kubernetes/object.js';
import { shorten } from '../../../protocols/runtime/text.js';
import { providerOfEntry, type Context } from './context.js';
import { ProviderError } from './errors.js';
import type { EntryInHandle } from './links.js';
import { defaultGenerateName, renderManifest } from './manifest.js';
import { merge } from './merge.js';
import { isObjectEntry, isObjectProvider, ownerNameOf } from './objects.js';
import { fixedNames, providerScope, renderField } from './scope.js';
import { without } from './state.js';

export type Definition = JsonObject & { apiVersion: string; kind: string; metadata: DraftMetadata & { name: string } };

export interface Requester {
  user: JsonObject;
  identities: JsonObject[];
}

export interface DefinitionInput extends EntryInHandle {
  /** The recorded reference of every entry. */
  references: readonly (ObjectReference | undefined)[];
  /** This entry's object has existed, so it can no longer be renamed or moved (P33). */
  fixed: boolean;
  requester?: Requester;
  /** From the entry's links. */
  variables: JsonObject;
}

// These become parts of a URL, and in list mode a tenant may have written them.
const SEGMENT = /^(?!\.\.?$)[^/%]+$/;
const API_VERSION = /^([a-z0-9][-a-z0-9.]*\/)?[a-z0-9][-a-z0-9]*$/i;

export function buildDefinition(context: Context, input: DefinitionInput): Definition {
  const { handle, index } = input;
  const provider = providerOfEntry(context, handle, index);
  const template = withoutRequester(context.names, handle.spec.resources![index]!.template ?? {});
  const override = overrideOf(context, provider, input);
  const merged = isObjectProvider(provider) ? override : merge(template, override);

  const refuse = (what: string) =>
    new ProviderError(
      'InvalidDefinition',
      `Template processing by ResourceProvider ${provider.metadata.name} for ResourceHandle ` +
        `${handle.metadata.name} produced definition ${what}!`,
    );
  const text = (value: Json | undefined, field: string, shape: RegExp): string => {
    if (typeof value !== 'string' || !shape.test(value)) throw refuse(`with an invalid ${field}`);
    return value;
  };
  const map = (value: Json | undefined, field: string): JsonObject => {
    if (value !== undefined && value !== null && !isObject(value)) throw refuse(`whose ${field} is not a map`);
    return value ?? {};
  };

  if (!merged.apiVersion) throw refuse('without an apiVersion');
  if (!merged.kind) throw refuse('without a kind');
  const apiVersion = text(merged.apiVersion, 'apiVersion', API_VERSION);
  const kind = text(merged.kind, 'kind', SEGMENT);

  const metadata = { ...map(merged.metadata, 'metadata') };
  if (!metadata.name) {
    metadata.generateName = text(metadata.generateName || defaultGenerateName(index), 'metadata.generateName', SEGMENT);
    metadata.name = metadata.generateName + guidOf(handle.metadata);
  }
  const recorded = input.fixed ? input.references[index] : undefined;
  if (recorded) {
    if (apiGroupOf(recorded.apiVersion) !== apiGroupOf(apiVersion))
      refuseChange(input, 'apiVersion', recorded.apiVersion, apiVersion);
    refuseChange(input, 'kind', recorded.kind, kind);
    metadata.name = recorded.name;
    metadata.namespace = recorded.namespace ?? null;
  }
  const name = text(metadata.name, 'metadata.name', SEGMENT);
  if (metadata.namespace) text(metadata.namespace, 'metadata.namespace', SEGMENT);
  else delete metadata.namespace;

  const { resourceAnnotations, resourceLabels } = handle.spec;
  metadata.annotations = {
    ...map(metadata.annotations, 'metadata.annotations'),
    ...resourceAnnotations,
    ...annotationsOf(context.names, provider, input),
  };
  if (resourceLabels && Object.keys(resourceLabels).length > 0) {
    metadata.labels = { ...map(metadata.labels, 'metadata.labels'), ...resourceLabels };
  }
  return { ...merged, apiVersion, kind, metadata: { ...metadata, name } };
}

export function referenceOf({ apiVersion, kind, metadata: { name, namespace } }: Definition): ObjectReference {
  return { apiVersion, kind, name, ...(namespace && { namespace }) };
}

function refuseChange({ handle, index }: DefinitionInput, field: string, from: string, to: string): void {
  if (from === to) return;
  const entry = handle.spec.resources![index]!;
  if (isObjectEntry(entry)) {
    const change = `The object ${entry.name} cannot change from ${field} ${from} to ${shorten(to, 320)}`;
    throw new ProviderError('InvalidDefinition', `${change}; give the new object another name in spec.objects`);
  }
  const message = `ResourceHandle ${handle.metadata.name} would change from ${field} ${from} to ${shorten(to, 320)}!`;
  throw new ProviderError('InvalidDefinition', message);
}

/** The provider's `override`, which is a template only if `template.enable` says so (T15, T23). */
function overrideOf(context: Context, provider: Provider, input: DefinitionInput): JsonObject {
  const { override, template } = provider.spec;
  const isManifest = isObjectProvider(provider);
  if (!override || !(isManifest || template?.enable)) return override ?? {};
  const { handle, index, states, references, requester } = input;
  const entries = handle.spec.resources!;
  const variables = {
    ...input.variables,
    ...fixedNames(context, isManifest ? provider.owner : provider, input),
    guid: guidOf(handle.metadata),
    resource_index: index,
    resource_name: entries[index]!.name ?? null,
    resource_template: entries[index]!.template ?? null,
    resource_templates: entries.map((entry) => entry.template ?? null),
    resource_state: states[index] ?? null,
    resource_states: entries.map((_, i) => states[i] ?? null),
    resource_reference: references[index] ?? {},
    resource_references: entries.map((_, i) => references[i] ?? null),
    requester_user: requester?.user ?? null,
    requester_identities: requester?.identities ?? [],
    requester_identity: requester?.identities[0] ?? null,
  };
  try {
    if (isManifest)
      return renderManifest(context, provider, input, variables, input.fixed ? references[index] : undefined);
    return renderField(
      providerScope(context, provider, variables, handle),
      'spec.override',
      override,
      `${index}/override`,
    );
  } catch (error) {
    throw error instanceof ProviderError ? explainingRequester(error, input) : error;
  }
}

/** Nothing in a provider or a claim shows where the requester comes from, so say why there is none. */
function explainingRequester(error: ProviderError, { handle, requester }: DefinitionInput): ProviderError {
  const name = /'requester_(user|identit)/.exec(error.message)?.[1];
  if (!name || (requester && (name === 'user' || requester.identities.length > 0))) return error;
  let why = "only OpenShift's users have identities";
  if (!handle.spec.resourceClaim) why = 'a handle has no requester until it is claimed';
  else if (!requester)
    why = "the requester is named by the annotation openshift.io/requester, which the claim's namespace lacks";
  return new ProviderError(error.reason, `${error.message}; ${why}`, { cause: error.cause });
}

/** Other controllers trust these annotations, so a claim's template must not supply those that we leave out. */
function withoutRequester({ keys }: Names, template: JsonObject): JsonObject {
  // The object may be a claim, whose claimant is believed because the operator has made it (C79).
  const { requesterUser, requesterEmail, requesterName, requesterPreferredUsername, claimant } = keys;
  return [requesterUser, requesterEmail, requesterName, requesterPreferredUsername, claimant].reduce(
    (rest, key) => without(rest, ['metadata', 'annotations', key]),
    template,
  );
}

/** What leads from a managed object back to its handle, provider, claim and requester (O16). */
function annotationsOf(
  { keys, namespace }: Names,
  provider: Provider,
  { handle, index, requester }: DefinitionInput,
): Record<string, string> {
  const annotations = {
    [keys.providerName]: ownerNameOf(provider.metadata.name),
    [keys.providerNamespace]: provider.metadata.namespace ?? namespace,
    [keys.handleName]: handle.metadata.name,
    [keys.handleNamespace]: handle.metadata.namespace ?? namespace,
    [keys.handleUid]: handle.metadata.uid,
    [keys.index]: String(index),
  };
  const { resourceClaim: claim, resourcePool: pool } = handle.spec;
  if (claim) Object.assign(annotations, { [keys.claimName]: claim.name, [keys.claimNamespace]: claim.namespace });
  if (pool) Object.assign(annotations, { [keys.poolName]: pool.name, [keys.poolNamespace]: pool.namespace });

  const textAt = (object: JsonObject, pointer: string) => String(valueAt(object, pointer) ?? '');
  if (requester) annotations[keys.requesterUser] = textAt(requester.user, '/metadata/name');
  const identity = requester?.identities[0];
  if (identity) {
    annotations[keys.requesterEmail] = textAt(identity, '/extra/email');
    annotations[keys.requesterName] = textAt(identity, '/extra/name');
    annotations[keys.requesterPreferredUsername] = textAt(identity, '/extra/preferred_username');
  }
  return annotations;
}
