// What a handle costs by the hour. Binding fixes the prices, so a claim's record and the counters agree although a
// provider is repriced or deleted meanwhile (U1).
import type { Handle } from '../../../protocols/api/resources.js';
import { withMetadata } from '../../../protocols/kubernetes/metadata.js';
import { toTimestamp } from '../../../protocols/kubernetes/object.js';
import { listIn } from '../handle/references.js';
import type { Context } from '../provider/context.js';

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
      const price = one && (fixed.get(one.name) ?? provider(one.name)?.spec.costPerHour);
      return one && typeof price === 'number' ? [[one.name, price] as const] : [];
    }),
  );
}

/** The provider that a handle names counts once, whether it has no entry or several. Any other counts by its entries. */
function usesOf({ spec }: Handle, name: string): number {
  return spec.provider?.name === name ? 1 : spec.resources!.filter(({ provider }) => provider.name === name).length;
}
