// Settings that contradict each other. The CRD refuses them; this is for lint, and for a pool stored without its rules.
import type { Pool } from '../../../protocols/api/resources.js';

export interface Contradiction {
  /** A JSON Pointer into the pool. */
  readonly field: string;
  readonly message: string;
}

type Setting = readonly [name: string, value: number | undefined];

export function contradictionsOf(spec: Pool['spec']): Contradiction[] {
  const minAvailable: Setting = ['minAvailable', spec.minAvailable];
  const autoscale: Setting = ['autoscale.maxAvailable', spec.autoscale?.maxAvailable];
  const maxAvailable: Setting = ['maxAvailable', spec.maxAvailable];
  const caps: Setting[] = [maxAvailable, ['maxTotal', spec.maxTotal]];
  const windows = (spec.schedules ?? []).map((one, i): Setting => [`schedules.${i}.minAvailable`, one.minAvailable]);
  const found = [
    ...[minAvailable, ...windows].flatMap((minimum) => caps.flatMap((cap) => above(minimum, cap))),
    ...above(minAvailable, autoscale),
    ...above(autoscale, maxAvailable),
  ];
  const isFull = spec.minAvailable && caps.some(([, cap]) => cap === spec.minAvailable);
  if (isRolling(spec) && spec.updateStrategy?.maxUnavailable === 0 && isFull) {
    found.push({
      field: '/spec/updateStrategy/maxUnavailable',
      message: 'updateStrategy.maxUnavailable 0 needs room for one handle above minAvailable',
    });
  }
  return found;
}

export function isRolling({ updateStrategy }: Pool['spec']): boolean {
  return updateStrategy?.type === 'RollingReplace';
}

export function deletesSurplus({ deleteSurplus, autoscale }: Pool['spec']): boolean {
  return deleteSurplus ?? autoscale !== undefined;
}

function above([name, value = 0]: Setting, [capName, cap = Infinity]: Setting): Contradiction[] {
  if (value <= cap) return [];
  return [{ field: `/spec/${name.replaceAll('.', '/')}`, message: `${name} (${value}) is above ${capName} (${cap})` }];
}

export const isCapped = (pool: Pool | undefined): pool is Pool => pool?.spec.maxTotal !== undefined;
