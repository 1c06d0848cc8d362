import { expect, it } from 'vitest';
import { HOUR } from '../../support/world.js';
import { Hall, TEMPLATE } from './hall.js';

it.each([
  [{ ...TEMPLATE.spec, pool: ['lab'] }, 'spec.template.spec has the field pool,'],
  [{ provider: { name: 'thing', parameters: { size: 1 } } }, 'spec.template.spec.provider has the field parameters,'],
])('refuses a template with a field that its seats would lose (B2)', async (spec, message) => {
  const hall = await Hall.open();
  const set = await hall.book('a', { count: 1, template: { spec } });
  expect(hall.condition(set, 'Failed')).toMatchObject({
    reason: 'InvalidSpec',
    message: expect.stringContaining(message),
  });
  expect(hall.list('claim')).toEqual([]);
});

it('says ahead that a pool is missing, and that the seats will end early (B9)', async () => {
  const hall = await Hall.open({ lifespan: { maximum: '4h' }, access: [{ namespaceSelector: {}, maxLifespan: '2h' }] });
  const [start, latest, end] = [48, 50, 56].map((hours) => hall.in(hours * HOUR));
  const set = await hall.book('a', { count: 1, start, end, template: { spec: { ...TEMPLATE.spec, pools: ['lba'] } } });
  expect(hall.condition(set, 'Ready').message).toContain(
    `There is no ResourcePool lba. The seats will end at ${latest}`,
  );
  await hall.edit(set, { end: latest, template: { spec: { pools: null } } });
  expect(hall.condition(set, 'Ready').message).toMatch(/before the start$/);
});
