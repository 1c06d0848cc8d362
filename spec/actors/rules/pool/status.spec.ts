import { expect, it } from 'vitest';
import { levelOf } from '../../../../actors/rules/explain/pool-level.js';
import { MOST_LISTED, statusOf, statusPeriodMs } from '../../../../actors/rules/pool/status.js';
import { Names } from '../../../../protocols/api/names.js';

it("writes a large pool's status less often, but at least every 10 s (PL10)", () => {
  expect([0, 200, 1000, 50_000].map(statusPeriodMs)).toEqual([1000, 1000, 5000, 10_000]);
});

it('lists only the unhealthy and the oldest members of a very large pool, and counts them all (PL10)', () => {
  const names = new Names('poolboy');
  const pool: any = { metadata: { name: 'large' }, spec: { minAvailable: 10_000 } };
  const members = Array.from({ length: 10_000 }, (_, index) => ({
    name: `guid-${index}`,
    createdAt: index,
    healthy: index !== 9999,
    ready: index < 4000,
    isUsable: index < 4000,
  }));
  const state = { spec: pool.spec, minimum: 10_000, members, total: 10_000, waiting: 0 };
  const status = statusOf(names, pool, { state, bookkeeping: {}, problems: [] } as any, 0);
  expect(status.resourceHandles!.map(({ name }) => name)).toEqual(
    [...members.slice(0, MOST_LISTED - 1), members[9999]].map(({ name }) => name),
  );
  expect(status.resourceHandleCount).toEqual({ available: 10_000, ready: 4000 });
  expect(levelOf(names, { ...pool, status }, undefined)).toMatchObject({ ready: 4000, building: 5999, unhealthy: 1 });
});
