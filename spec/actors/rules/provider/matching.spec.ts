import { describe, expect, it } from 'vitest';
import { fitDistance, misfits, providersMatching } from '../../../../actors/rules/provider/matching.js';
import { healthOf } from '../../../../actors/rules/provider/views.js';
import { failureOf, handle, provider } from './fixtures.js';

describe('providersMatching', () => {
  const providers = [
    provider('vm', { match: { kind: 'VM', tags: ['a'] } }),
    provider('braces', { match: { kind: '{{ "VM" }}' }, template: { enable: true } }),
    provider('empty', { match: {} }),
    provider('none', {}),
  ];

  it.each([
    [{ kind: 'VM', tags: ['a', 'b'], more: 1 }, ['vm']],
    [{ kind: 'VM', tags: ['b', 'a'] }, []],
    [{ kind: 'VM' }, []],
    [{ kind: '{{ "VM" }}' }, ['braces']],
  ])('P8 %j matches %j', (template: any, expected) => {
    expect(providersMatching(template, providers).map(({ metadata }) => metadata.name)).toEqual(expected);
  });
});

describe('fit', () => {
  const vm = provider('vm', { matchIgnore: ['/spec/power'] });
  const held = { spec: { os: 'bsd', power: 'idle', zone: 'b' } };

  it.each([
    [{ spec: { os: 'bsd', power: 'busy' } }, 1],
    [{ spec: { os: 'bsd' } }, 0],
    [undefined, 0],
    [{ spec: { os: 'bsd', gpu: 1 } }, undefined],
  ])('P9 P10 %j is at distance %s', (wanted: any, distance) => {
    expect(fitDistance(vm, held, wanted)).toBe(distance);
  });

  it('P9 takes a missing template as empty, so the whole of spec is added', () => {
    expect(fitDistance(vm, undefined, { spec: { power: 'on' } })).toBeUndefined();
  });

  it('P9 D49 does not count generated values, nor their namesakes', () => {
    expect(fitDistance(vm, { pw: 'a', pw2: 'a' }, { pw: 'b' }, ['/pw'])).toBe(0);
    expect(fitDistance(vm, { pw: 'a', pw2: 'a' }, { pw2: 'b' }, ['/pw'])).toBeUndefined();
  });

  it('names the operations that keep a template from fitting', () => {
    expect(misfits(vm, held, { spec: { os: 'linux', power: 'busy' } })).toEqual([
      { op: 'replace', path: '/spec/os', value: 'linux' },
    ]);
  });

  it('names a malformed pattern', () => {
    expect(failureOf(() => fitDistance(provider('bad', { matchIgnore: ['/a', '/(b'] }), {}, { a: 1 }))).toEqual({
      reason: 'InvalidProvider',
      message: expect.stringContaining('ResourceProvider bad, spec.matchIgnore[1]: not a regular expression'),
    });
  });

  it('finds no fit for a key that makes a pattern run away', () => {
    const slow = provider('slow', { matchIgnore: ['/(?=a)(a+)+'] });
    expect(fitDistance(slow, {}, { [`${'a'.repeat(60)}!`]: 1 })).toBeUndefined();
  });
});

describe('standing', () => {
  it.each([
    [undefined, undefined],
    [[{}], true],
    [[{ waitingFor: 'ResourceClaim' }], undefined],
    [[{ waitingFor: 'ResourceClaim', healthy: true }], true],
    [[{ waitingFor: 'ResourceClaim' }, { healthy: false }], false],
  ])('H7 D4 of entries %j is %s', (resources, expected) => {
    expect(healthOf(handle({}, { status: { healthy: true, resources } }))).toBe(expected);
  });
});
