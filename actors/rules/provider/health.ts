import type { Handle, Provider, State } from '../../../protocols/api/resources.js';
import type { JsonObject } from '../../../protocols/json/value.js';
import { isTerminating } from '../../../protocols/kubernetes/object.js';
import { requireProvider, type Context } from './context.js';
import { droppedEntries } from './dropped.js';
import { ProviderError } from './errors.js';
import { objectProgress } from './object-progress.js';
import { isObjectEntry, isObjectProvider } from './objects.js';
import { holds, providerScope, renderField } from './scope.js';
import { visibleState } from './state.js';
import { handleView } from './views.js';

/** A result that is absent is unknown. */
export interface Assessment {
  healthy?: boolean;
  ready?: boolean;
  /** What keeps one of `spec.objects` from being ready. */
  why?: string;
  /** Checks that could not be evaluated. */
  problems: ProviderError[];
}

/** Runs the provider's checks on an entry's state. What is missing or unhealthy is never ready (P43, T16). */
export function assess(
  context: Context,
  provider: Provider,
  handle: Handle,
  state: State | undefined,
  index = 0,
): Assessment {
  if (!state) return { ready: false, problems: [] };
  // Being unhealthy is what keeps a warm handle from being handed out. A claim's health is its provider's to judge.
  if (isTerminating(state) && !handle.spec.resourceClaim) return { healthy: false, ready: false, problems: [] };
  const result: Assessment = { problems: [], ...(isTerminating(state) && { ready: false }) };
  if (isObjectProvider(provider) && !isTerminating(state))
    return assessObject(context, provider, { handle, index }, state);
  const { spec } = provider;
  if (!spec.healthCheck && !spec.readinessCheck) return result;

  const scope = providerScope(context, provider, { ...state, resource_handle: handleView(context.names, handle) });
  const check = (key: 'healthy' | 'ready', field: 'healthCheck' | 'readinessCheck') => {
    try {
      if (spec[field]) result[key] = holds(scope, `spec.${field}`, spec[field]);
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      result.problems.push(error);
    }
  };
  check('healthy', 'healthCheck');
  if (result.healthy === false) result.ready = false;
  else if (!isTerminating(state)) check('ready', 'readinessCheck');
  return result;
}

function assessObject(...subject: Parameters<typeof objectProgress>): Assessment {
  try {
    const progress = objectProgress(...subject);
    const why = progress.is === 'ready' ? undefined : progress.why;
    return { healthy: progress.is !== 'failed', ready: progress.is === 'ready', why, problems: [] };
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    return { ready: false, problems: [error] };
  }
}

/** The handle's `status.summary`, or undefined if its provider has no template for one (P44, T17). */
export function summarise(
  context: Context,
  handle: Handle,
  states: readonly (State | undefined)[],
  order: readonly number[] = [],
): JsonObject | undefined {
  const { provider: named, resources = [] } = handle.spec;
  const name = (named ?? resources.at(-1)?.provider)?.name;
  const provider = name === undefined ? undefined : requireProvider(context, name);
  const template = provider?.spec.statusSummaryTemplate;
  if (!template) return undefined;
  // The template was written for the order in which the provider generates entries, and one added later stands last.
  const { removed } = droppedEntries(context.names, handle);
  const indexes = [...new Set([...order, ...resources.keys()])].filter(
    (index) => index in resources && !removed.includes(index),
  );
  // A summary goes into the claim's status.
  const stateAt = (index: number, state = states[index]): JsonObject | undefined =>
    state && isObjectEntry(resources[index]!)
      ? visibleState(context.names, context.provider(resources[index]!.provider.name), state)
      : state;
  const existing = indexes.flatMap((index) => (states[index] ? [[resources[index]!.name, stateAt(index)]] : []));
  const variables = {
    ...named?.parameterValues,
    ...(provider.spec.objects && { objects: Object.fromEntries(existing) }),
    resource_handle: handleView(context.names, handle),
    resources: indexes.map((index) => ({ ...resources[index], state: stateAt(index) ?? null })),
  };
  return renderField(providerScope(context, provider, variables, handle), 'spec.statusSummaryTemplate', template);
}
