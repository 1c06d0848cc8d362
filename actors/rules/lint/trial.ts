// An object such as a provider builds, for the API server to find fault with in a dry run.
import type { Handle, Provider } from '../../../protocols/api/resources.js';
import { isObject, type JsonObject } from '../../../protocols/json/value.js';
import { sampleOf } from '../pool/sample.js';
import { attempt } from '../problems.js';
import type { Context } from '../provider/context.js';
import type { Definition } from '../provider/definition.js';
import { hasOwnEntry } from '../provider/entries.js';
import { fill, merge } from '../provider/merge.js';
import { ownerNameOf } from '../provider/objects.js';

const NAME = /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/;

/**
 * Built with the defaults if they suffice, else like an entry of one of the handles, else from the unrendered sources,
 * whose field names are the same. Undefined if not even its kind can be told.
 */
export function trialObject(live: Context, provider: Provider, handles: readonly Handle[]): Definition | undefined {
  if (!hasOwnEntry(provider)) return undefined;
  const { name } = provider.metadata;
  const alone = { ...provider, spec: { ...provider.spec, resourceRequiresClaim: false } };
  const context = { ...live, provider: (wanted: string) => (wanted === name ? alone : live.provider(wanted)) };
  const build = (spec: Handle['spec'] | undefined): JsonObject | undefined =>
    spec && attempt([], () => sampleOf(context, spec).find((part) => part.provider.metadata.name === name)?.definition);
  const { template, override = {}, default: defaults = {} } = provider.spec;
  const built =
    build({ provider: { name: ownerNameOf(name) } }) ??
    build(handles.find(({ spec }) => spec.resources?.some((entry) => entry.provider.name === name))?.spec) ??
    merge(template?.definition ?? {}, override);

  const { apiVersion, kind, metadata, ...rest } = template?.definition ? built : fill(built, defaults);
  if (typeof apiVersion !== 'string' || typeof kind !== 'string' || /[{<]/.test(apiVersion + kind)) return undefined;
  const given = isObject(metadata) ? metadata : {};
  const usable = (text: unknown, otherwise: string): string =>
    typeof text === 'string' && NAME.test(text) ? text : otherwise;
  const address = {
    name: usable(given.name, 'poolkeeper-lint'),
    namespace: usable(given.namespace, live.names.namespace),
  };
  return { ...rest, apiVersion, kind, metadata: { ...given, ...address } };
}
