import { expect, it } from 'vitest';
import { MASK, masked } from '../../../actors/rules/explain/masking.js';

const explained = (parts: object, spec = {}): any =>
  masked({ message: '', resources: [], events: null, matching: { unavailable: '' }, ...parts } as any, spec);

it.each([
  [
    { password: 'hunter2', pin: 1234, user: 'student', port: 5432 },
    { password: MASK, pin: MASK, user: 'student', port: 5432 },
  ],
  [
    { magic: 'hunter2', logins: [{ name: 'a', pw: 'b' }] },
    { magic: MASK, logins: [{ name: 'a', pw: MASK }] },
  ],
  [
    { credentials: { name: 'hunter2' }, ready: true },
    { credentials: { name: MASK }, ready: true },
  ],
  [
    { dbUrl: 'postgres://me:hunter2@db/x', url: 'https://lab.example.com/a' },
    { dbUrl: MASK, url: 'https://lab.example.com/a' },
  ],
  [{ url: 'https://lab.example.com/?t=hunter2' }, { url: MASK }],
])('explain masks the summary %j', (summary, shown) => {
  expect(explained({ summary }).summary).toEqual(shown);
});

it('explain masks a secret parameter wherever it is quoted, and no other', () => {
  const parameterValues = { apiToken: 'hunter2', size: 'large' };
  const differences = [
    { path: '/spec/password', has: 'the-pools', wants: 'hunter2' },
    { path: '/spec/size', has: 0, wants: 'large' },
  ];
  const explanation = explained({
    message: "'hunter2' is too short",
    events: [{ message: "'hunter2' is too short" }],
    provider: { name: 'thing', parameterValues },
    matching: { pools: [{ handles: [{ differences }] }] },
  });
  expect(JSON.stringify(explanation)).not.toMatch(/hunter2|the-pools/);
  expect(explanation.provider.parameterValues.size).toBe('large');
  expect(explanation.matching.pools[0].handles[0].differences[1]).toEqual(differences[1]);
});
