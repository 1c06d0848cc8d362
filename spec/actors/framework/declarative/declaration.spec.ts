import { describe, expect, it, vi } from 'vitest';
import { dependent, PermanentError, TemporaryError } from '../../../../bootstrap/library/kernel.js';
import {
  ConfigMaps,
  fails,
  FINALIZER,
  HOUR,
  operate,
  readyCondition,
  SECOND,
  summary,
} from '../../../support/widgets.js';

const declared = (declaration: any, options = {}) => operate((widgets) => widgets.declare(declaration), options);
const map = (name: string, options = {}) =>
  dependent(ConfigMaps, { name, build: () => ({}), checked: true, ...options });
const assess = ({ data }: any) => ({
  type: data?.type ?? 'Ready',
  message: data?.message,
  attributes: { seen: 'yes' },
});

describe('a declaration', () => {
  it('R47 runs on every change and requeue, beside handlers, and cleans up behind a finalizer', async () => {
    const [dependents, cleanup] = [vi.fn(({ requeue }) => (requeue(60 * SECOND), [])), vi.fn(() => 'not for status')];
    const h = await operate((widgets) => widgets.declare({ dependents, cleanup }).onCreate('made', () => true));
    await h.add();
    expect(h.widget()).toMatchObject({
      metadata: { finalizers: [FINALIZER] },
      status: { made: true, reason: 'Ready' },
    });
    await h.edit({ status: { other: 1 } });
    await h.advance(60 * SECOND);
    expect(dependents).toHaveBeenCalledTimes(3);
    await h.remove();
    expect([h.widget(), cleanup.mock.calls.length, dependents.mock.calls.length]).toEqual([undefined, 1, 3]);
  });

  it('R49 stores defaults first, and goes on from the stored result', async () => {
    const seen: unknown[] = [];
    const h = await declared({
      defaults: (draft: any) => (draft.spec.size ??= 3),
      validate: ({ body }: any) => void seen.push([body.spec.size, body.metadata.generation]),
    });
    await h.add('a', {});
    expect([seen, h.written()]).toEqual([[[3, 2]], ['patch widgets', 'patch widgets/status']]);
  });

  it('R49 refuses defaults that never settle, and is not held up by those that the schema prunes', async () => {
    const schema = {
      type: 'object',
      properties: {
        spec: { type: 'object', properties: { size: { type: 'integer' } } },
        status: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
      },
    };
    const defaults = ({ metadata, spec }: any) => (metadata.name === 'a' ? spec.size++ : (spec.unknown = 1));
    const h = await declared({ defaults }, { crd: { schema } });
    for (const key of 'ab') await h.add(key);
    expect(h.widget('a')).toMatchObject({
      spec: { size: 1 },
      status: { reason: 'Failed', message: expect.stringContaining('each time') },
    });
    expect(h.widget('b').status).toEqual(summary('Ready'));
  });

  it('R50 reports validation errors, touches no dependent, and waits for a change', async () => {
    const validate = vi.fn(({ body }) => (body.spec.size < 2 ? ['too small', 'really'] : []));
    const h = await declared({ validate, dependents: () => [map('m')] });
    await h.add();
    await h.advance(HOUR);
    expect(h.widget().status).toEqual(summary('Failed', 'validation error(s): too small, really'));
    expect([validate.mock.calls.length, h.written()]).toEqual([1, ['patch widgets/status']]);
    await h.edit({ spec: { size: 2 } });
    expect(h.widget().status.reason).toBe('Ready');
  });

  it('R54 keeps one condition for each checked dependent, and those of others', async () => {
    const h = await declared({
      dependents: () => [map('made', { assess }), map('awaited', { created: false }), map('quiet', { checked: false })],
    });
    await h.add();
    await h.edit({ status: { conditions: [{ type: 'Theirs' }] } });
    const common = {
      dependentType: { group: '', version: 'v1', kind: 'ConfigMap' },
      lastTransitionTime: '2031-04-09T09:00:00Z',
    };
    expect(h.widget().status.conditions).toEqual([
      readyCondition('Pending', expect.stringContaining('awaited')),
      { type: 'Theirs' },
      {
        ...common,
        dependentName: 'made',
        type: 'Ready',
        reason: 'Ready',
        message: '',
        attributes: [{ name: 'seen', value: 'yes' }],
      },
      {
        ...common,
        dependentName: 'awaited',
        type: 'Pending',
        reason: 'Pending',
        message: expect.stringMatching(/^ConfigMap 'awaited' was not found: ./),
      },
    ]);
  });

  it('R54 maps the summary onto the fields of a fixed schema', async () => {
    const summary = {
      read: ({ status }: any) => ({ reason: status?.phase }),
      write: (draft: any, { reason }: any) => (draft.status = { phase: reason }),
    };
    const h = await declared({ summary, dependents: () => [map('m', { created: false })] });
    await h.add();
    expect(h.widget().status).toEqual({ phase: 'Pending' });
  });

  it('R55 adds conditions up, and drops those of dependents no longer declared', async () => {
    const h = await declared({
      dependents: ({ body }: any) => body.spec.maps.map((name: string) => map(name, { assess })),
    });
    await h.add('a', { maps: ['x', 'y', 'z'] });
    await h.patch(ConfigMaps, 'x', { data: { type: 'Pending', message: 'x waits' } });
    expect(h.widget().status).toMatchObject({ reason: 'Pending', message: 'x waits' });
    await h.patch(ConfigMaps, 'z', { data: { type: 'Failed', message: 'z broke' } });
    expect(h.widget().status).toMatchObject({ reason: 'Failed', message: 'x waits, z broke' });
    await h.edit({ spec: { maps: ['y'] } });
    expect(h.widget().status).toEqual({
      reason: 'Ready',
      lastUpdate: expect.any(String),
      conditions: [readyCondition('Ready'), expect.objectContaining({ dependentName: 'y' })],
    });
    expect(h.said('info')).toContain('Status is Pending: x waits');
  });

  it('R55 lets a controller word the status of an error', async () => {
    const h = await declared({
      dependents: fails(new Error('inner')),
      onError: () => ({ reason: 'Pending', message: 'soon' }),
    });
    await h.add();
    expect(h.widget().status).toEqual(summary('Pending', 'soon'));
  });

  it('R56 moves times only with a type or message, and writes nothing otherwise', async () => {
    const h = await declared({ dependents: () => [map('x', { assess }), map('y', { assess })] });
    await h.add();
    h.takeWrites();
    await h.advance(HOUR);
    await h.patch(ConfigMaps, 'x', { data: { unrelated: '1' } });
    await h.restart();
    expect(h.written()).toEqual([]);
    await h.patch(ConfigMaps, 'x', { data: { message: 'new' } });
    const { lastUpdate, conditions } = h.widget().status;
    expect(
      [lastUpdate, ...conditions.map((one: any) => one.lastTransitionTime)].map((time) => time.slice(11, 16)),
    ).toEqual(['10:00', '09:00', '10:00', '09:00']);
  });

  it('R56 R57 R55 retries an error with backoff, writes it once, and clears it', async () => {
    const dependents = vi.fn(fails(new Error('cannot list')) as () => unknown);
    const h = await declared({ dependents });
    await h.add();
    await h.advance(12 * SECOND);
    expect([dependents.mock.calls.length, h.written()]).toEqual([6, ['patch widgets/status']]);
    expect(h.widget().status).toEqual(summary('Failed', 'cannot list'));
    dependents.mockImplementation(() => []);
    await h.advance(8 * SECOND);
    expect(h.widget().status).toEqual(summary('Ready'));
  });

  it.each([
    ['a ready object', () => [map('m')], 1],
    ['a requeue with backoff', ({ requeue }: any) => (requeue(), []), 6],
    ['a requeue after a time', ({ requeue }: any) => (requeue(5 * SECOND), []), 3],
    ['a temporary error', fails(new TemporaryError('x', { delayMs: 10 * SECOND })), 2],
    ['a permanent error', fails(new PermanentError('x')), 1],
  ])('R57 gives %s the right number of cycles in 12 s', async (_, run, cycles) => {
    const dependents = vi.fn(run);
    const h = await declared({ dependents });
    await h.add();
    await h.advance(12 * SECOND);
    expect(dependents).toHaveBeenCalledTimes(cycles);
  });

  it('R57 retries a refused write of status', async () => {
    const h = await declared({});
    h.replica.transport.fail({ subresource: 'status' }, { refuse: 422 });
    await h.add();
    await h.advance(SECOND);
    expect(h.widget().status).toEqual(summary('Ready'));
  });
});

describe('the standard Ready condition', () => {
  const withConditions = (conditions?: object) => ({
    crd: {
      schema: {
        type: 'object',
        properties: {
          spec: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
          status: {
            type: 'object',
            properties: {
              reason: { type: 'string' },
              ...(conditions && { conditions: { type: 'array', items: { type: 'object', ...conditions } } }),
            },
          },
        },
      },
    },
  });
  const text = { type: 'string' };

  it('R84 follows the summary and the generation, and moves its time only with its status', async () => {
    const h = await declared({ dependents: () => [map('x', { assess })] });
    await h.add();
    const ready = () => h.widget().status.conditions[0];
    await h.advance(HOUR);
    await h.edit({ spec: { size: 2 } });
    expect(ready()).toEqual({
      ...readyCondition('Ready'),
      observedGeneration: 2,
      lastTransitionTime: '2031-04-09T09:00:00Z',
    });
    await h.patch(ConfigMaps, 'x', { data: { type: 'Pending', message: 'waits' } });
    await h.advance(HOUR);
    await h.patch(ConfigMaps, 'x', { data: { type: 'Failed', message: 'broke' } });
    expect(ready()).toEqual({ ...readyCondition('Failed', 'broke'), lastTransitionTime: '2031-04-09T10:00:00Z' });
  });

  it('R84 names no generation where writing status raises it', async () => {
    const h = await operate((widgets) => widgets.declare({}).onEvent(() => undefined), { crd: { status: false } });
    await h.add();
    expect(h.widget().status.conditions).toEqual([{ ...readyCondition('Ready'), observedGeneration: undefined }]);
    expect(h.written()).toEqual(['patch widgets']);
  });

  it('R84 leaves one that the operator keeps itself', async () => {
    const conditions = [{ type: 'Ready', status: 'False', reason: 'Warming' }];
    const h = await declared({ status: () => ({ conditions }) });
    await h.add();
    expect(h.widget().status).toEqual({ reason: 'Ready', conditions });
  });

  it.each([
    ['has no conditions', undefined],
    ['drops its status', { properties: { type: text, reason: text, lastTransitionTime: text } }],
    ['refuses it', { required: ['dependentType'], 'x-kubernetes-preserve-unknown-fields': true }],
  ])('R84 costs nothing else where the schema %s', async (_, conditions) => {
    const h = await declared({}, withConditions(conditions));
    await h.add();
    expect(h.widget().status.reason).toBe('Ready');
    h.takeWrites();
    await h.advance(HOUR);
    await h.edit({ metadata: { labels: { a: 'b' } } });
    expect([h.written(), h.events]).toEqual([[], []]);
  });
});
