// Compiled against the installed package and never run. Each expected error is a mistake that the types must catch.
import {
  createOperator,
  defineKind,
  dependent,
  NetworkPolicies,
  Pods,
  PRESENT,
  Secrets,
  type KubernetesObject,
  type ObjectOf,
} from 'poolkeeper/kernel';
import { Harness } from 'poolkeeper/testing';
import { z } from 'zod';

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

// @ts-expect-error there is no such field
widgets.onField('typo', 'spec.disk.bg', () => undefined);
// @ts-expect-error nor as a list
widgets.onField('typo', ['spec', 'sise'], () => undefined);
// @ts-expect-error nor in a filter
widgets.onEvent(() => undefined, { fields: { 'spec.sise': 1 } });
widgets.onField('label', ['metadata', 'labels', 'example.com/tier'], ({ after }) => void after?.trim());
widgets.onField('late', String(process.env.FIELD), () => undefined, { fields: { 'spec.disk.gb': 1 } });
operator.controller(defineKind('v1', 'Other')).onField('any', 'spec.anything', () => undefined);
operator
  .controller(Pods)
  .onField('phase', 'status.phase', ({ after }) => void after?.trim(), { fields: { 'spec.nodeName': PRESENT } });

widgets.onEvent(async ({ api, adopt, log, name, namespace }) => {
  const pod: ObjectOf<typeof Pods> | undefined = await api.get(Pods, name, namespace);
  log.info(`${pod?.spec?.containers[0]?.image} since ${pod?.status?.startTime?.slice(0, 4)}`);
  (await api.get({ ...Secrets, name, namespace }))?.data?.password?.trim();
  (await api.list(NetworkPolicies))[0]?.spec?.ingress?.[0]?.from?.at(0);
  (await api.create(adopt(Secrets, { stringData: { a: 'b' } }))).data?.a?.trim();
  await api.create({ ...Secrets, metadata: { name }, stringData: { a: 'b' } });
  await api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  // @ts-expect-error a Secret holds text
  adopt(Secrets, { stringData: { a: 1 } });
  // @ts-expect-error a Pod has no data
  return (await api.get(Pods, name, namespace))?.data;
});

const Sites = defineKind('example.com/v1', 'Site', {
  plural: 'sites',
  spec: z.object({ size: z.int().default(1) }),
  status: z.object({ url: z.string() }),
});
const sites = operator.controller(Sites).onReconcile('url', ({ body }) => body.spec.size.toFixed());
// @ts-expect-error the schema says that status.url is text
sites.onCreate('url', () => 1);
operator.mutate(Sites, 'grow', ({ draft }) => draft.spec.size++);
// @ts-expect-error a validating webhook returns faults, and true is none
operator.validate(Sites, 'size', ({ body }) => body.spec.size > 1);
const bySize = operator.index(Sites, ({ spec }) => spec.size.toFixed());
sites.watch(Pods, ({ metadata }, { find }) => find(bySize, metadata.name).map((site) => site.metadata));

const harness = new Harness(operator);
await harness.create(Widgets, 'a', { spec: { size: 1 } });
await harness.patch(Widgets, 'a', { spec: { disk: null } });
harness.get(Widgets, 'a')?.status?.made?.toUpperCase();
// @ts-expect-error the harness is typed too
await harness.create(Widgets, 'b', { spec: {} });
