import { expect, it } from 'vitest';
import { admit } from '../../../bootstrap/manifests/admit.js';

it.each([
  ['2032-02-29T00:00:00Z', true],
  ['2031-04-09t17:05:00.25+02:00', true],
  ['2031-02-31T00:00:00Z', false],
  ['2031-02-29T00:00:00Z', false],
  ['2031-04-09T24:00:00Z', false],
  ['2031-04-09T17:05Z', false],
])('takes %s for a time, as the API server does: %s', (end, isTime) => {
  const { findings } = admit({
    apiVersion: 'poolboy.gpte.redhat.com/v1',
    kind: 'ResourceClaim',
    metadata: { name: 'a' },
    spec: { lifespan: { end } },
  });
  expect(findings.map(({ field }) => field)).toEqual(isTime ? [] : ['/spec/lifespan/end']);
});
