// What a handle costs by the hour. Binding fixes the prices, so a claim's record and the counters agree although a
// provider is repriced or deleted meanwhile (U1).
import type { Handle } from '../../../protocols/api/resources.js';
import { withMetadata } from '../../../protocols/kubernetes/metadata.js';
import { toTimestamp } from '../../../protocols/kubernetes/object.js';
import { listIn } from './references.js';
import type { Context } from '../provider/context.js';
import { ownerNameOf } from '../provider/objects.js';

type Catalogue = Pick<Context, 'names' | 'provider'>;

/** For a handle that is being bound. A booked seat is held from now, although its lifespan starts later. */
export function withUsageStamp(catalogue: Context, handle: Handle, at: number): Handle {
  const { boundAt, prices } = catalogue.names.keys;
  const known = [...pricesOf(catalogue, handle)];
  return withMetadata(handle, {
    annotations: {
      [boundAt]: toTimestamp(Math.min(at, catalogue.now)),
      [prices]: known.length > 0 ? JSON.stringify(known) : undefined,
    },
  });
}

/** Undefined if none of its providers has a price. */
export function costPerHourOf(catalogue: Catalogue, handle: Handle): number | undefined {
  const prices = pricesOf(catalogue, handle);
  if (prices.size === 0) return undefined;
  return rounded([...prices].reduce((sum, [name, price]) => sum + price * usesOf(handle, name), 0));
}

/** Sums of decimal prices would otherwise show as 0.30000000000000004. */
export const rounded = (cost: number): number => Number(cost.toFixed(6));

function pricesOf({ names, provider }: Catalogue, { metadata, spec }: Handle): Map<string, number> {
  const fixed = new Map(listIn(metadata.annotations?.[names.keys.prices]).filter(Array.isArray) as [string, unknown][]);
  const used = [spec.provider, ...(spec.resources ?? []).map((entry) => entry.provider)];
  return new Map(
    used.flatMap((one) => {
      const name = one && ownerNameOf(one.name);
      const price = name && (fixed.get(name) ?? provider(name)?.spec.costPerHour);
      return name && typeof price === 'number' ? [[name, price] as const] : [];
    }),
  );
}

/** The provider that a handle names counts once, whether it has no entry or several. Any other counts once for each link. */
function usesOf({ spec }: Handle, name: string): number {
  if (spec.provider?.name === name) return 1;
  const used = spec.resources!.map(({ provider }) => provider.name).filter((one) => ownerNameOf(one) === name);
  // Each link to a provider with `spec.objects` has an entry for every object.
  return used.filter((one) => one === used[0]).length;
}
