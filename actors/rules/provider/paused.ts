// `spec.paused` on a provider stops the work on everything that uses it, directly or through a link.
import type { Wait } from '../problems.js';
import type { Context } from './context.js';

interface ProviderUse {
  readonly provider?: { readonly name: string };
  readonly resources?: readonly { readonly provider: { readonly name: string } }[];
}

/** Why nothing is built, updated or expired for a handle with that spec, if that is so. */
export function pauseOf(lookUp: Context['provider'], { provider, resources = [] }: ProviderUse): Wait | undefined {
  const paused = [provider, ...resources.map((entry) => entry.provider)].find(
    (one) => one && lookUp(one.name)?.spec.paused,
  );
  return paused && { reason: 'Paused', message: `ResourceProvider ${paused.name} is paused` };
}
