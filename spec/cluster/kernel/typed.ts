// Compiled against the installed package and never run. Each expected error is a mistake that the types must catch.
import { createOperator, defineKind, dependent, PRESENT, type KubernetesObject } from 'poolkeeper/kernel';
import { Harness } from 'poolkeeper/testing';

interface Widget extends KubernetesObject {
  spec: { size: number; disk?: { gb: number } };
  status?: { made?: string; tags?: string[] };
}

const Widgets = defineKind<Widget>('example.com/v1', 'Widget');
const operator = createOperator('example.com');
const widgets = operator.controller(Widgets, { memo: () => ({ count: 0 }) });

widgets
  .onCreate('made', ({ body, memo }) => body.spec.size.toFixed(memo.count), { labels: { tier: PRESENT } })
  .onUpdate('change', ({ before, after, patch }) => patch.status({ tags: [`${after.spec.size - before.spec.size}`] }))
  .onField('disk', 'spec.disk.gb', ({ after }) => void after?.toFixed(), { from: (gb) => gb !== undefined && gb > 1 })
  .onField('size', ['spec', 'size'], ({ before }) => void before?.toFixed(), { to: 2 });
operator.controller(defineKind('v1', 'Secret')).onCreate('any', ({ body, memo }) => (memo.data = body.data));

// @ts-expect-error status.made is text
widgets.onDelete('made', () => 1);
// @ts-expect-error status has no such field
widgets.onCreate('other', async () => 'text');
// @ts-expect-error the memo has no such field
widgets.onEvent(({ memo }) => memo.other);
// @ts-expect-error spec.size is a number
widgets.onEvent(({ patch }) => patch.merge({ spec: { size: 'big' } }));
// @ts-expect-error so is the filter on it
widgets.onField('wrong', 'spec.size', () => undefined, { to: 'big' });
// @ts-expect-error a Widget needs its spec
dependent(Widgets, { build: () => ({}) });

const harness = new Harness(operator);
await harness.create(Widgets, 'a', { spec: { size: 1 } });
await harness.patch(Widgets, 'a', { spec: { disk: null } });
harness.get(Widgets, 'a')?.status?.made?.toUpperCase();
// @ts-expect-error the harness is typed too
await harness.create(Widgets, 'b', { spec: {} });
