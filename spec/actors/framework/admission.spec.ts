import { describe, expect, it, vi } from 'vitest';
import { z } from 'zod';
import { createOperator, defineKind, PermanentError, type Operator } from '../../../bootstrap/library/kernel.js';
import { DIFF_BASE, fails, harnessFor, nothing, Widgets } from '../../support/widgets.js';

const widget = (spec: object, metadata = {}): any => ({ ...Widgets, metadata: { name: 'a', ...metadata }, spec });

async function admitting(declare: (operator: Operator) => Operator) {
  const h = harnessFor(declare(createOperator('example.com')));
  await h.start();
  return h;
}

describe('admission handlers', () => {
  it('R88 refuse with their faults, and warn either way', async () => {
    const h = await admitting((operator) =>
      operator.validate(
        Widgets,
        'size',
        ({ body, old, warn }) => (warn('old'), old && body.spec.size < old.spec.size ? ['shrinks', 'really'] : []),
      ),
    );
    expect(await h.admit('size', widget({ size: 1 }))).toEqual({ allowed: true, warnings: ['old'], patch: [] });
    expect(await h.admit('size', widget({ size: 1 }), widget({ size: 2 }))).toEqual({
      allowed: false,
      message: 'shrinks, really',
      warnings: ['old'],
      patch: [],
    });
  });

  it('R88 answer with what they changed in the draft', async () => {
    const h = await admitting((operator) =>
      operator.mutate(Widgets, 'fill', async ({ draft }) => {
        draft.metadata.labels!['example.com/tier'] = 'gold';
        draft.spec.trial = undefined;
      }),
    );
    expect((await h.admit('fill', widget({ trial: true }, { labels: { a: 'b' } }))).patch).toEqual([
      { op: 'add', path: '/metadata/labels/example.com~1tier', value: 'gold' },
      { op: 'remove', path: '/spec/trial' },
    ]);
  });

  it.each([
    [new PermanentError('too big'), 'too big'],
    [new Error('password=1'), "the webhook failed, and the operator's log says why"],
  ])('R88 refuse when they throw: %#', async (error, message) => {
    const h = await admitting((operator) => operator.mutate(Widgets, 'x', fails(error)));
    expect(await h.admit('x', widget({}))).toMatchObject({ allowed: false, message });
  });

  it('R88 see a deletion only if they ask, and never mere bookkeeping', async () => {
    const h = await admitting((operator) =>
      operator
        .validate(Widgets, 'write', () => 'no')
        .validate(Widgets, 'keep', ({ body }) => body.spec.why, { operations: ['DELETE'] }),
    );
    const old = widget({ why: 'precious' }, { finalizers: ['example.com/x'] });
    const answers = [
      await h.admit('write', undefined, old),
      await h.admit('keep', undefined, old),
      await h.admit('write', widget(old.spec, { annotations: { [DIFF_BASE]: '{}' } }), old),
      await h.admit('write', widget(old.spec, { annotations: { other: '' } }), old),
    ];
    expect(answers.map(({ message }) => message)).toEqual([undefined, 'precious', undefined, 'no']);
  });

  it("R88 R89 validate only what fits the kind's schema", async () => {
    const spec = z.object({ size: z.number().refine((size) => size % 2 === 1, 'must be odd') });
    const [Odd, run] = [defineKind('example.com/v1', 'Widget', { plural: 'widgets', spec }), vi.fn()];
    const h = await admitting((operator) => operator.validate(Odd, 'x', run));
    expect([(await h.admit('x', widget({ size: 2 }))).message, run.mock.calls]).toEqual(['spec.size: must be odd', []]);
  });

  it("R89 get the defaults of the kind's schema from the harness", async () => {
    const spec = z.object({ size: z.int().default(3) });
    const Sized = defineKind('example.com/v1', 'Widget', { plural: 'widgets', spec });
    const h = await admitting((operator) =>
      operator.validate(Sized, 'x', ({ body, old }) => `${old?.spec.size} to ${body.spec.size}`),
    );
    expect((await h.admit('x', widget({}), widget({ size: 1 }))).message).toBe('1 to 3');
  });

  it.each([
    ['Bad/Id', {}, 'cannot name a webhook'],
    ['taken', {}, 'two webhooks'],
    ['x', { timeoutSeconds: 31 }, 'from 1 to 30'],
    ['x', { operations: ['PATCH'] }, 'operations must be'],
  ])('are refused where they are declared: %s %o', (id, options: any, message) => {
    expect(() =>
      createOperator('example.com').mutate(Widgets, 'taken', nothing).validate(Widgets, id, nothing, options),
    ).toThrow(message);
  });
});
