// A handle's life has two periods: idle in its pool, and claimed. The usage counters add up their lengths (U2).
import type { Handle } from '../../../protocols/api/resources.js';
import { instantOf } from '../../../protocols/api/time.js';
import type { Context } from '../provider/context.js';
import { ownerNameOf } from '../provider/objects.js';
import { costPerHourOf } from '../handle/price.js';

export type Account =
  { readonly pool: string } | { readonly claim_namespace: string; readonly provider: string; readonly pool: string };

export interface Period {
  readonly account: Account;
  readonly from: number;
  /** Infinity while it lasts. */
  readonly to: number;
  readonly costPerHour: number;
}

export function providerNameOf({ spec }: Handle): string | undefined {
  const provider = spec.provider ?? spec.resources?.[0]?.provider;
  return provider && ownerNameOf(provider.name);
}

/** The period that the handle is in. One that was bound before binding was stamped counts from its creation. */
export function periodOf(catalogue: Pick<Context, 'names' | 'provider'>, handle: Handle): Period {
  const { metadata, spec } = handle;
  const pool = spec.resourcePool?.name ?? '';
  const boundAt = spec.resourceClaim && instantOf(metadata.annotations?.[catalogue.names.keys.boundAt]);
  return {
    account: spec.resourceClaim
      ? { claim_namespace: spec.resourceClaim.namespace, provider: providerNameOf(handle) ?? '', pool }
      : { pool },
    from: boundAt ?? Date.parse(metadata.creationTimestamp),
    to: instantOf(metadata.deletionTimestamp) ?? Infinity,
    costPerHour: costPerHourOf(catalogue, handle) ?? 0,
  };
}

/** The seconds of a period that fall between two instants. */
export function secondsWithin({ from, to }: Period, since: number, until: number): number {
  return Math.max(0, Math.min(to, until) - Math.max(from, since)) / 1000;
}
