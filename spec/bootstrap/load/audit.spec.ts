import { describe, expect, it } from 'vitest';
import { Audit } from '../../../bootstrap/load/audit.js';
import { Latencies } from '../../../bootstrap/load/latencies.js';

type Step = (audit: Audit) => void;

const claim =
  (name: string, uid: string, handle?: string, isGone = false): Step =>
  (audit) =>
    audit.seeClaim(
      { metadata: { name, uid, namespace: 'ours' }, status: { resourceHandle: { name: handle } } } as any,
      isGone,
    );

const handle =
  (name: string, to?: string, { isGone = false, uid = name, namespace = 'ours' } = {}): Step =>
  (audit) => {
    const spec = { provider: { name: 'p' }, resourceClaim: to && { name: to, namespace } };
    audit.seeHandle({ metadata: { name, uid }, spec } as any, isGone);
  };

const settle: Step = (audit) => audit.reportLeaks();
const life = [handle('h'), handle('h', 'a'), claim('a', '1', 'h'), claim('a', '1', 'h', true)];
const gone = handle('h', 'a', { isGone: true });

describe('the audit', () => {
  it.each<[string, string[], Step[]]>([
    ['an ordinary life', [], [...life, gone, settle]],
    ["a new handle with an old one's name", [], [...life, gone, handle('h', 'b', { uid: '2' }), claim('b', '2', 'h')]],
    ["someone else's handle", [], [handle('h', 'a', { namespace: 'theirs' }), settle]],
    ['a handle that is bound again', ['I1'], [handle('h', 'a'), handle('h', 'b')]],
    ['a handle that returns to its pool', ['I1'], [handle('h', 'a'), handle('h')]],
    ['two claims with one handle', ['I1'], [claim('a', '1', 'h'), claim('b', '2', 'h')]],
    ['a claim that changes handles', ['I2'], [claim('a', '1', 'h'), claim('a', '1'), claim('a', '1', 'g')]],
    ['a namesake that inherits', ['I3'], [...life, claim('a', '2', 'h')]],
    ['a handle that outlives its claim', ['I5'], [...life, settle]],
    ['a pool above its size', ['I6'], [handle('h'), handle('g')]],
  ])('finds in %s: %j', (_, expected, steps) => {
    const audit = new Audit({ namespaces: ['ours'], provider: 'p', poolSize: 1 });
    for (const step of steps) step(audit);
    expect(audit.verdicts().flatMap(({ id, breaches }) => (breaches > 0 ? id : []))).toEqual(expected);
  });
});

describe('latencies', () => {
  it('merge to the percentiles of all samples, to within 1%', () => {
    const [fast, slow, all] = [new Latencies(), new Latencies(), new Latencies()];
    for (let ms = 1; ms <= 980; ms++) fast.record(ms / 10);
    for (let second = 1; second <= 20; second++) slow.record(360_000 * second);
    for (const part of [fast, new Latencies(), slow]) all.merge(part.encode());
    const { p50, p90, p99, max } = all.percentiles()!;
    for (const ratio of [p50 / 50, p90 / 90, p99 / 3_600_000, max / 7_200_000])
      expect(Math.abs(ratio - 1)).toBeLessThanOrEqual(0.01);
  });
});
