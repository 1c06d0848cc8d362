// Asks the API server what it thinks of each provider's object. A dry run stores nothing.
import { warning, type Finding } from '../../../actors/rules/lint/finding.js';
import { trialObject } from '../../../actors/rules/lint/trial.js';
import type { Context } from '../../../actors/rules/provider/context.js';
import { isObjectProvider, objectProvidersOf } from '../../../actors/rules/provider/objects.js';
import type { Handle, Provider } from '../../../protocols/api/resources.js';
import { valueAt } from '../../../protocols/json/pointer.js';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { ApiError, isForbidden } from '../../../protocols/kubernetes/errors.js';

export interface DryRuns {
  /** By provider. */
  readonly findings: ReadonlyMap<object, Finding[]>;
  /** The kinds that the user may not create, which a dry run needs. */
  readonly forbidden: readonly string[];
}

export async function dryRun(
  api: Pick<KubernetesApi, 'create'>,
  context: Context,
  providers: readonly Provider[],
  handles: readonly Handle[],
): Promise<DryRuns> {
  const findings = new Map<object, Finding[]>();
  const forbidden = new Set<string>();
  const tryOut = async (provider: Provider): Promise<void> => {
    const object = trialObject(context, provider, handles);
    if (!object) return;
    const texts = new Set<string>();
    // Made-up values are often refused, and the warnings come with the refusal too.
    await api.create(object, { dryRun: true, onWarning: (text) => texts.add(text) }).catch((error: unknown) => {
      if (!(error instanceof ApiError)) throw error;
      if (isForbidden(error) && / cannot create resource /.test(error.message)) forbidden.add(object.kind);
    });
    const findingOf = (text: string): Finding =>
      warning('ApiWarning', fieldOf(provider, text), `the API server warns of its ${object.kind}: ${text}`);
    const stored = isObjectProvider(provider) ? provider.owner : provider;
    findings.set(stored, [...(findings.get(stored) ?? []), ...[...texts].map(findingOf)]);
  };
  await Promise.all(providers.flatMap((one) => [one, ...objectProvidersOf(one).values()]).map(tryOut));
  return { findings, forbidden: [...forbidden].sort() };
}

/** Where the provider has the field that a warning names. */
function fieldOf(provider: Provider, text: string): string {
  const named = /^unknown field "(.*)"$/.exec(text)?.[1];
  const path = named && `/${named.replace(/\[(\d+)]/g, '.$1').replaceAll('.', '/')}`;
  if (isObjectProvider(provider)) {
    const manifest = `/spec/objects/${provider.owner.spec.objects!.indexOf(provider.object)}/manifest`;
    return path && valueAt(provider.owner, manifest + path) !== undefined ? manifest + path : manifest;
  }
  const places = ['/spec/override', '/spec/template/definition', '/spec/default'].map(
    (source) => source + (path ?? ''),
  );
  return places.find((place) => valueAt(provider, place) !== undefined) ?? '/spec';
}
