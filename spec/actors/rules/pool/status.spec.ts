import { expect, it } from 'vitest';
import { statusPeriodMs } from '../../../../actors/rules/pool/status.js';

it("writes a large pool's status less often, but at least every 30 s (PL10)", () => {
  expect([0, 200, 3000, 50_000].map(statusPeriodMs)).toEqual([1000, 1000, 15_000, 30_000]);
});
