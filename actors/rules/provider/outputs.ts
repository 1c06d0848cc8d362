// What a provider hands to a claimant (C70, C71). Plain outputs go into a status that more people can read than the
// Secret, so their templates are not shown the data of Secrets, nor what `redactState` hides.
import { guidOf } from '../../../protocols/api/names.js';
import type { Claim, Handle, Provider, State } from '../../../protocols/api/resources.js';
import { SECRET } from '../../../protocols/api/secret.js';
import type { Json, JsonObject } from '../../../protocols/json/value.js';
import type { Snapshot } from '../../../protocols/messages/claim.js';
import type { Context } from './context.js';
import { droppedEntries } from './dropped.js';
import { fieldOf, ProviderError, templateErrorOf } from './errors.js';
import { providerScope, renderField, type Scope, type Variables } from './scope.js';
import { visibleState } from './state.js';
import { claimView, handleView, isCopyOfObject, withoutAnnotations } from './views.js';

export const OUTPUT_FIELDS = ['outputs', 'secretOutputs'] as const;
export type OutputField = (typeof OUTPUT_FIELDS)[number];
export type Outputs = Record<OutputField, Record<string, string>>;

/** Besides the parameters and vars. */
export const OUTPUT_NAMES = ['guid', 'objects', 'resources', 'resource_claim', 'resource_handle'];

/** A Secret holds 1 MiB, and the status has the objects' states to hold too. */
const MAX_KIB: Record<OutputField, number> = { outputs: 64, secretOutputs: 512 };

export function hasOutputs(provider: Provider | undefined): provider is Provider {
  return OUTPUT_FIELDS.some((field) => Object.keys(provider?.spec[field] ?? {}).length > 0);
}

/** Each name has to serve as a key of a Secret and, in capitals, as part of an environment variable's name. */
export function* faultyOutputNames({ spec }: Provider): Iterable<{ field: OutputField; name: string; fault: string }> {
  const taken = new Map<string, string>();
  for (const field of OUTPUT_FIELDS) {
    for (const name of Object.keys(spec[field] ?? {})) {
      const rival = taken.get(name.toUpperCase());
      if (!/^[A-Za-z]\w{0,62}$/.test(name))
        yield { field, name, fault: 'a name has at most 63 letters, digits and underscores, and begins with a letter' };
      else if (rival) yield { field, name, fault: `in capitals it has the same name as ${rival}` };
      taken.set(name.toUpperCase(), `${field}.${name}`);
    }
  }
}

/** An output reads a field that its object does not have, and may yet get. A bare name, such as a parameter's, is none. */
export function readsMissingField(error: unknown): boolean {
  const missing = templateErrorOf(error)?.missing;
  return missing !== undefined && !/^\w+$/.test(missing);
}

export interface OutputInput extends Snapshot {
  readonly claim: Claim | undefined;
  /** The indexes of the entries, in the order in which the provider generates them. */
  readonly order?: readonly number[];
}

export function renderOutputs(context: Context, provider: Provider, input: OutputInput): Outputs {
  const render = outputRenderer(context, provider, input);
  const each = (field: OutputField): Record<string, string> => {
    const entries = Object.keys(provider.spec[field] ?? {}).map((name) => [name, render(field, name)] as const);
    if (entries.reduce((bytes, [, value]) => bytes + Buffer.byteLength(value), 0) > MAX_KIB[field] * 1024)
      throw refusal(provider, field, `they hold over ${MAX_KIB[field]} KiB together, which is the limit`);
    return Object.fromEntries(entries);
  };
  return { outputs: each('outputs'), secretOutputs: each('secretOutputs') };
}

export function outputRenderer(
  context: Context,
  provider: Provider,
  input: OutputInput,
): (field: OutputField, name: string) => string {
  for (const { field, name, fault } of faultyOutputNames(provider)) throw refusal(provider, `${field}.${name}`, fault);
  const whole = variablesOf(context, input);
  const open = variablesOf(context, withoutSecrets(context, input));
  const render = (field: OutputField, name: string, variables: Variables): string => {
    let isRandom = false;
    const watched = { ...context, seed: undefined, onRandom: () => void (isRandom = true) };
    const scope = providerScope(watched, provider, variables, input.handle);
    const value = renderOutput(scope, `spec.${field}.${name}`, provider.spec[field]![name] ?? '');
    if (isRandom) throw refusal(provider, `${field}.${name}`, DRAWS_RANDOM);
    return typeof value === 'string' ? value : value === null || value === undefined ? '' : JSON.stringify(value);
  };
  return (field, name) => {
    if (field === 'secretOutputs') return render(field, name, whole);
    try {
      return render(field, name, open);
    } catch (error) {
      if (!readsMissingField(error) || !succeeds(() => render(field, name, whole))) throw error;
      throw refusal(provider, `outputs.${name}`, READS_SECRET);
    }
  };
}

/** The objects are ready, so no wait mends a template that fails for another cause than a missing field. */
function renderOutput(scope: Scope, field: string, template: Json): Json {
  try {
    return renderField(scope, field, template);
  } catch (error) {
    if (!(error instanceof ProviderError) || error.reason !== 'TemplateError' || readsMissingField(error)) throw error;
    throw new ProviderError('InvalidProvider', error.message, { cause: error });
  }
}

export const DRAWS_RANDOM = 'an output cannot draw a random value; read it from an object';
export const READS_SECRET = 'it reads the data of a Secret, or a redacted field; move it to secretOutputs';

const refusal = (provider: Provider, field: string, fault: string): ProviderError =>
  new ProviderError('InvalidProvider', `${fieldOf(provider, `spec.${field}`)}: ${fault}`);

function succeeds(render: () => unknown): boolean {
  try {
    render();
    return true;
  } catch {
    return false;
  }
}

function variablesOf({ names }: Context, { claim, handle, states, order = [] }: OutputInput): Variables {
  const { provider, resources: entries = [] } = handle.spec;
  const { removed } = droppedEntries(names, handle);
  const resources = [...new Set([...order, ...entries.keys()])]
    .filter((index) => index in entries && !removed.includes(index))
    .map((index) => ({ ...entries[index]!, state: states[index] ?? null }));
  return {
    ...(claim?.status?.provider ?? provider)?.parameterValues,
    guid: guidOf(handle.metadata),
    objects: Object.fromEntries(resources.flatMap(({ name, state }) => (name && state ? [[name, state]] : []))),
    resources,
    resource_claim: claimView(names, claim),
    resource_handle: handleView(names, handle),
  };
}

/** The entries' templates go too, since they hold what a Secret was made from. */
function withoutSecrets(context: Context, { claim, handle, states, order }: OutputInput): OutputInput {
  const entries = handle.spec.resources ?? [];
  const bare: Handle = {
    ...handle,
    metadata: withoutAnnotations(handle.metadata, isCopyOfObject),
    spec: { ...handle.spec, resources: entries.map(({ name, provider }) => ({ name, provider })) },
  };
  const open = entries.map(({ provider }, index) => {
    const state = states[index];
    return state ? (visibleState(context.names, context.provider(provider.name), withoutData(state)) as State) : null;
  });
  const resources = claim?.status?.resources?.map((entry, index) => ({ ...entry, state: open[index] ?? undefined }));
  return { claim: claim && { ...claim, status: { ...claim.status, resources } }, handle: bare, states: open, order };
}

function withoutData(state: State): State {
  if (state.apiVersion !== SECRET.apiVersion || state.kind !== SECRET.kind) return state;
  const { data, stringData, ...rest } = state as JsonObject;
  return { ...rest, metadata: withoutAnnotations(state.metadata, isCopyOfObject) } as State;
}
