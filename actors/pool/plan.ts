// What a pool should create next (PL6, PL7, S2, S3).
import type { Pool, Scaling } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';

export interface Level {
  /** Members, those just created included (PL8). */
  readonly available: number;
  /** Members without `status.ready: true`. */
  readonly unready: number;
}

export interface ScalingProgress {
  readonly scaling: Scaling;
  /** Handles made for it so far. */
  readonly count: number;
}

export function scalingState({ scaling, count }: ScalingProgress, now: number): 'waiting' | 'scaling' | 'done' {
  if (count >= scaling.spec.count) return 'done';
  return (instantOf(scaling.spec.at) ?? now) > now ? 'waiting' : 'scaling';
}

/** One item for each handle to create, at most `limit`: the scaling that it serves, if any, with its new count. */
export function creations(
  pool: Pool,
  { available, unready }: Level,
  scalings: readonly ScalingProgress[],
  now: number,
  limit: number,
): (ScalingProgress | undefined)[] {
  const { minAvailable = 0, maxUnready = Infinity } = pool.spec;
  const room = Math.min(limit, maxUnready - unready);
  const planned: (ScalingProgress | undefined)[] = [];
  const active = scalings.filter((progress) => scalingState(progress, now) === 'scaling');
  for (const { scaling, count } of active.sort((a, b) =>
    a.scaling.metadata.name < b.scaling.metadata.name ? -1 : 1,
  )) {
    for (let made = count; made < scaling.spec.count && planned.length < room; made++)
      planned.push({ scaling, count: made + 1 });
  }
  while (available + planned.length < minAvailable && planned.length < room) planned.push(undefined);
  return planned;
}
