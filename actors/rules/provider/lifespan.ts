// Lifespan settings are templates that give durations (O4, C32).
import type { Claim, Handle, LifespanSettings, Provider } from '../../../protocols/api/resources.js';
import type { JsonObject } from '../../../protocols/json/value.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { shorten } from '../../../protocols/runtime/text.js';
import { SourceCache } from '../../../protocols/templates/cache.js';
import { parseDuration } from '../../../protocols/templates/durations.js';
import { requireProvider, type Context } from './context.js';
import { fieldOf, ProviderError } from './errors.js';
import { hasEtaTags, providerScope, renderField, usesEta, withEtaVars, type Scope } from './scope.js';
import { claimView, handleView } from './views.js';

export type LifespanSetting = keyof LifespanSettings;

export interface Duration {
  /** As rendered. */
  text: string;
  ms: number;
}

/** Anything longer could end after the year 9999, which a timestamp cannot say. */
const LONGEST_MS = 7000 * 365 * 86_400_000;

const parsed = new SourceCache<{ ms?: number }>(256, 16_384);

/** The length of a lifespan in milliseconds, 0 if it is not set, or undefined if the text cannot be one. */
export function lifespanMs(text: string): number | undefined {
  const ms = text.trim() === '' ? 0 : parsed.get(text, (source) => ({ ms: parseDuration(source) })).ms;
  return ms !== undefined && ms >= 0 && ms <= LONGEST_MS ? ms : undefined;
}

/** A provider's setting for this claim, or undefined if it is not set (T18). */
export function providerDuration(
  context: Context,
  provider: Provider,
  setting: LifespanSetting,
  claim: Claim | undefined,
): Duration | undefined {
  return durationOf(provider, setting, provider.spec.lifespan?.[setting], () =>
    providerScope(context, provider, { resource_claim: claimView(context.names, claim) }),
  );
}

/** A handle's setting for this claim, or undefined if it is not set (T19). A plain duration needs no provider. */
export function handleDuration(
  context: Context,
  handle: Handle,
  setting: LifespanSetting,
  claim: Claim | undefined,
): Duration | undefined {
  const source = handle.spec.lifespan?.[setting];
  return durationOf(handle, setting, source, () => {
    const { provider: named, resources = [] } = handle.spec;
    const references = named ? [named] : resources.map((entry) => entry.provider);
    const providers = references.map(({ name }) => requireProvider(context, name));
    const scope: Scope = {
      context,
      owner: handle,
      // The text may have been copied from a pool or from any of the providers, so only it can tell its style.
      eta: hasEtaTags(source),
      variables: {
        resource_claim: claimView(context.names, claim),
        resource_handle: handleView(context.names, handle),
      },
      vars: [...providers, handle].reduce<JsonObject>((vars, { spec }) => ({ ...vars, ...spec.vars }), {}),
    };
    return !scope.eta && providers.some(usesEta) ? withEtaVars(scope) : scope;
  });
}

function durationOf(
  owner: KubernetesObject,
  setting: LifespanSetting,
  source: string | undefined,
  scope: () => Scope,
): Duration | undefined {
  if (!source) return undefined;
  const field = `spec.lifespan.${setting}`;
  const rendered = (/[{<]/.test(source) ? renderField(scope(), field, source) : source) ?? '';
  const text = (typeof rendered === 'string' ? rendered : JSON.stringify(rendered)).trim();
  const ms = lifespanMs(text);
  if (ms === undefined) {
    const message = `${fieldOf(owner, field)}: Failed to parse ${setting} time interval: ${shorten(text, 100)}`;
    throw new ProviderError('InvalidDuration', message);
  }
  return ms === 0 ? undefined : { text, ms };
}
