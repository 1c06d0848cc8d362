// A claim that is kept in a manifest is applied again and again, and compared with that manifest. A write to its spec
// would make the next server-side apply conflict, and look like drift to Argo CD or Flux. So what other claims get in
// their spec, these get elsewhere (C10, C37).
import type { Names } from '../../../protocols/api/names.js';
import type { Claim, Handle } from '../../../protocols/api/resources.js';
import { instantOf } from '../../../protocols/api/time.js';
import { isObject, own, type Json, type JsonObject } from '../../../protocols/json/value.js';
import { isAppliedServerSide } from '../../../protocols/kubernetes/managed-fields.js';
import { cappedDefaultMs, durationsOf, firstEnd } from '../handle/lifespan.js';
import { requireProvider, type Context } from '../provider/context.js';
import { listedEntries } from '../provider/entries.js';
import { templateDefaults } from '../provider/entry-template.js';
import { isCopyOfObject } from '../provider/views.js';
import { withStatus } from './conditions.js';

const OWNER_ANNOTATIONS = ['argocd.argoproj.io/tracking-id', 'meta.helm.sh/release-name'];

/** Ask it of the claim as it arrived: a copy has lost the record of server-side applies. */
export function isDeclared(claim: Claim): boolean {
  const annotations = Object.keys(claim.metadata.annotations ?? {});
  return (
    isAppliedServerSide(claim) || annotations.some((key) => isCopyOfObject(key) || OWNER_ANNOTATIONS.includes(key))
  );
}

export function keepsDefaultsInStatus({ keys }: Names, claim: Claim): boolean {
  return claim.metadata.annotations?.[keys.defaultsIn] === 'status' && !claim.spec.provider;
}

/** Draws the defaults once. If the status was lost, the handle still has the random ones that were drawn before. */
export function withTemplateDefaults(context: Context, claim: Claim, handle: Handle | undefined): Claim {
  if (claim.status?.templateDefaults) return claim;
  const defaults = listedEntries(context.names, claim).map(({ provider }, index) => {
    const drawn = templateDefaults(context, requireProvider(context, provider.name), claim, index);
    return asIn(handle?.spec.resources?.[index]?.template, drawn) as JsonObject;
  });
  return withStatus(claim, { templateDefaults: defaults });
}

/** The same fields, with the values that `source` has for them. */
function asIn(source: Json | undefined, value: Json): Json {
  if (Array.isArray(value)) return Array.isArray(source) ? value.map((item, i) => asIn(source[i], item)) : value;
  if (!isObject(value)) return source ?? value;
  if (!isObject(source)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, asIn(own(source, key), item)]));
}

/**
 * The end that gives back the time spent on provisioning, to a claim that asks for none. Undefined once the handle's
 * end is no longer the one from binding, so that an end which someone has set there stands.
 */
export function endAfterProvisioning(context: Context, claim: Claim, handle: Handle): number | undefined {
  const { start, firstReady } = claim.status?.lifespan ?? {};
  const [bound, ready] = [instantOf(start), instantOf(firstReady)];
  if (bound === undefined || ready === undefined || ready <= bound) return undefined;
  const durations = durationsOf(context, handle, claim);
  const isUntouched = instantOf(handle.spec.lifespan?.end) === firstEnd(claim, durations, bound, ['default']);
  return durations.default && isUntouched ? ready + cappedDefaultMs(durations.default, durations.maximum) : undefined;
}
