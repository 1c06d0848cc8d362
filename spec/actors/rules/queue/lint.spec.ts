import { expect, it } from 'vitest';
import { lintClaim } from '../../../../actors/rules/lint/index.js';

const apiVersion = 'poolboy.gpte.redhat.com/v1';
const object = (name: string, spec: object, metadata = {}): any => ({
  apiVersion,
  metadata: { name, ...metadata },
  spec,
});
const environment = {
  provider: (name: string) => object(name, {}),
  pools: [object('boxes', { provider: { name: 'box' } }), object('seats', { provider: { name: 'seat' } })],
};
const annotations = { 'poolboy.gpte.redhat.com/resource-pool-name': 'boxes' };

it.each([
  [{ pools: ['boxes'], waitTimeout: '1h30m' }, {}, []],
  [{ waitTimeout: 'soon' }, {}, ['error InvalidClaim /spec/waitTimeout']],
  [{ pools: ['boxes', 'boxs'] }, {}, ['warning PoolNotFound /spec/pools/1']],
  [{ pools: ['boxes', 'boxes'] }, {}, ['warning Unused /spec/pools/1']],
  [{ pools: ['seats'] }, {}, ['warning PoolMismatch /spec/pools/0']],
  [{ pools: ['boxes'] }, { annotations }, ['warning Unused /spec/pools']],
])('lints a claim with %j and %j (C64, C65)', (spec, metadata, expected) => {
  const findings = lintClaim(object('mine', { provider: { name: 'box' }, ...spec }, metadata), environment);
  expect(findings.map(({ severity, reason, field }) => `${severity} ${reason} ${field}`)).toEqual(expected);
});
