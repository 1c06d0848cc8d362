import { expect, it } from 'vitest';
import { MASK, masked, maskedMessage } from '../../../actors/rules/explain/masking.js';
import { linterOf } from '../../../actors/rules/lint/index.js';
import { show } from '../../../actors/rules/provider/python-notation.js';
import { summariseClaim } from '../../../bootstrap/commands/status/overview.js';
import { Names } from '../../../protocols/api/names.js';
import { thingProvider, World } from '../../support/world.js';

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

it('explain masks the value of a pair whose name is that of a secret', () => {
  const env = (value: string) => [
    { name: 'DB_PASSWORD', value },
    { name: 'MODE', value: 'fast' },
  ];
  const differences = [{ path: '/spec/env/0/value', has: 'the-pools', wants: 'hunter2' }];
  const { provider, matching } = explained({
    provider: { parameterValues: { env: env('hunter2') } },
    matching: { pools: [{ handles: [{ differences }] }] },
  });
  expect(provider.parameterValues.env).toEqual(env(MASK));
  expect(matching.pools[0].handles[0].differences).toMatchObject([{ has: MASK, wants: MASK }]);
});

it.each(['abc', 'back\\slash', 'x'.repeat(5000)])(
  'a message does not quote a short, escaped or long password (%#)',
  (password) => {
    expect(maskedMessage(`${show(password)} is wrong`, { password })).toBe(`'${MASK}' is wrong`);
  },
);

it("a refused password is in the claim's own status, and not in the log, status or lint", async () => {
  const world = await World.start();
  const parameters = [{ name: 'password', validation: { openAPIV3Schema: { type: 'string', minLength: 12 } } }];
  const provider = await world.create('provider', 'thing', thingProvider({ parameters }));
  const claim = await world.create('claim', 'a', {
    provider: { name: 'thing', parameterValues: { password: 'hunter2' } },
  });
  expect(world.condition(claim, 'Bound').message).toContain("'hunter2' is too short");
  const subject = { kind: 'claim', object: claim } as const;
  const findings = linterOf([{ kind: 'provider', object: provider }, subject], {})(subject);
  for (const output of [world.logs, summariseClaim(new Names('poolboy'), claim), findings]) {
    expect(JSON.stringify(output)).toContain(`'${MASK}' is too short`);
    expect(JSON.stringify(output)).not.toContain('hunter2');
  }
});
