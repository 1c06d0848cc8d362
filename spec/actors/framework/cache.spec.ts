import { expect, it } from 'vitest';
import { ConfigMaps, createOperator, defineKind } from '../../../bootstrap/library/kernel.js';
import { Harness } from '../../../bootstrap/library/testing.js';

const Parents = defineKind('example.com/v1', 'Parent');

it('shows a cycle its own writes at once, trimmed, and refuses an update of what has changed (R34)', async () => {
  const seen: unknown[] = [];
  const operator = createOperator('example.com');
  operator
    .controller(Parents)
    .watch(ConfigMaps, undefined, { trim: ({ data, ...rest }) => rest })
    .onCreate('child', async ({ cache, adopt, name, namespace }) => {
      const maps = cache(ConfigMaps);
      const first = await maps.create(adopt(ConfigMaps, { data: { size: '1' } }));
      const cached = maps.get(name, namespace)!;
      seen.push(first.data, cached.metadata.uid === first.metadata.uid, cached.data);
      await maps.update(first, { ...first, data: { size: '2' } });
      seen.push(await maps.update(first, { ...first, data: { size: '3' } }).catch(({ reason }) => reason));
      seen.push((await maps.read(name, namespace))!.data);
      await maps.delete(first);
      seen.push(maps.list());
    });
  const harness = new Harness(operator);
  await harness.start();
  await harness.create(Parents, 'one', { spec: {} });
  await harness.stop();
  expect(seen).toEqual([{ size: '1' }, true, undefined, 'Conflict', { size: '2' }, []]);
});
