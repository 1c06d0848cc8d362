import { describe, expect, it } from 'vitest';
import { summaryOf } from '../../../bootstrap/commands/load/text.js';
import { claimsOn } from '../../../bootstrap/load/claim-client.js';
import { RunNamespaces } from '../../../bootstrap/load/namespaces.js';
import { reportOf } from '../../../bootstrap/load/report/index.js';
import type { Result } from '../../../bootstrap/load/result.js';
import { arrivalsOf } from '../../../bootstrap/load/scenario.js';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { scenario, Trial } from './fixtures.js';

const broken = ({ invariants }: Result) => invariants.filter(({ breaches }) => breaches > 0).map(({ id }) => id);
const offeredBySecond = ({ timeline }: Result) => timeline.slice(0, 5).map(({ offered }) => offered);

describe('a load run', () => {
  it('serves every arrival once, however many workers share them, and leaves nothing', async () => {
    const [one, three] = [await Trial.start(), await Trial.start()];
    const alone = await one.run();
    const shared = await three.run({}, ['a', 'b', 'c'].map(three.worker, three));
    const { length } = arrivalsOf(scenario());
    expect(alone).toMatchObject({ outcome: 'passed', claims: { offered: length, served: length, warm: length } });
    expect(shared.claims).toEqual(alone.claims);
    expect(offeredBySecond(shared)).toEqual(offeredBySecond(alone));
    expect(shared.poolAtStart).toEqual({ available: 10, ready: 10 });
    expect([three.namespaces, three.world.list('claim')]).toEqual([[], []]);
  });

  it('keeps claims arriving through a stall, which shows as latency', async () => {
    const [smooth, stalled] = [await Trial.start(), await Trial.start()];
    stalled.transport.fail({ verb: 'create', resource: 'resourceclaims' }, { delayMs: 3000 }, Infinity);
    const [before, after] = [await smooth.run(), await stalled.run()];
    expect(offeredBySecond(after)).toEqual(offeredBySecond(before));
    expect(before.readyMs!.max).toBeLessThan(1000);
    expect(after.readyMs!.p50).toBeGreaterThanOrEqual(3000);
  });

  it('counts warm and cold handles in a burst that is larger than the pool', async () => {
    const trial = await Trial.start(3);
    const { names } = trial.target;
    await trial.world.patch(trial.world.get('pool', 'machines'), { spec: { minAvailable: 0 } });
    expect((await trial.run({ shape: 'burst', count: 8 })).claims).toMatchObject({ served: 8, warm: 3, cold: 5 });
    expect(trial.world.list(names.kinds.handle)).toEqual([]);
  });

  it('I3: abandons claims and uses their names again in a churn', async () => {
    const trial = await Trial.start();
    const made: string[] = [];
    trial.world.server.observe(({ type, object }) => {
      if (type === 'ADDED' && object.kind === 'ResourceClaim') made.push(object.metadata.name);
    });
    trial.world.replica.transport.latencyMs = 50;
    const { outcome, claims } = await trial.run({ shape: 'churn', seconds: 10 });
    expect(outcome).toBe('passed');
    expect(claims.abandoned).toBeGreaterThan(0);
    expect(claims.served + claims.abandoned).toBe(made.length);
    expect(new Set(made).size).toBeLessThan(made.length);
  });

  it('ends a ramp when the target falls behind', async () => {
    const trial = await Trial.start();
    trial.world.replica.transport.latencyMs = 400;
    const changes = { shape: 'ramp', rate: 300, seconds: 300, until: 'bound' };
    const { saturation, claims } = await trial.run(changes);
    expect(saturation!.second).toBeLessThan(30);
    expect(claims.offered).toBeLessThan(arrivalsOf(scenario(changes)).length / 50);
  });

  it('fails, with the waits in the histogram, when no operator runs', async () => {
    const trial = new Trial();
    const result = await trial.run();
    expect(result).toMatchObject({ outcome: 'failed', claims: { served: 0, timedOut: result.claims.offered } });
    expect(result.readyMs!.p50).toBeGreaterThanOrEqual(19_900);
    expect(result.problems).toEqual([expect.stringContaining('is the operator running?')]);
    expect(trial.namespaces).toEqual([]);
  });

  it('fails, and says why, when claims are refused', async () => {
    const trial = await Trial.start();
    trial.transport.fail({ verb: 'create', resource: 'resourceclaims' }, { refuse: 403 }, 2);
    const { outcome, claims, problems } = await trial.run();
    expect([outcome, claims.failed, claims.served]).toEqual(['failed', 2, claims.offered - 2]);
    expect(problems[0]).toContain('Could not create a claim');
  });

  it('takes a create whose reply was lost for a success', async () => {
    const trial = await Trial.start();
    trial.transport.fail({ verb: 'create', resource: 'resourceclaims' }, { loseReply: true }, 3);
    expect((await trial.run()).outcome).toBe('passed');
  });

  it('I4: notices a claim that is deleted while it is held', async () => {
    const trial = await Trial.start();
    const { clock, server } = trial.world;
    clock.after(4000, () => server.delete(referenceTo(trial.world.list('claim')[0])));
    expect(broken(await trial.run({ holdSeconds: 10 }))).toEqual(['I4']);
  });

  it('I5: notices what the operator leaves behind', async () => {
    const trial = await Trial.start();
    trial.world.clock.after(7000, () => trial.world.replica.transport.disconnect());
    expect(broken(await trial.run({ holdSeconds: 10 }))).toEqual(['I5']);
  });

  it('cleans up and keeps its figures when it is interrupted', async () => {
    const trial = await Trial.start();
    trial.world.clock.after(3000, () => trial.interruption.abort());
    const { outcome, claims } = await trial.run({ seconds: 600, holdSeconds: 600 });
    expect(outcome).toBe('interrupted');
    expect(claims.served).toBeGreaterThan(0);
    expect([trial.namespaces, trial.world.list('claim'), trial.world.list('handle').length]).toEqual([[], [], 10]);
  });

  it('fails and cleans up when a worker is lost', async () => {
    const trial = await Trial.start();
    const lost = trial.worker('lost');
    trial.world.clock.after(3000, () => {
      void lost.stop();
      lost.progress = () => Promise.reject(new Error('no answer'));
    });
    const { outcome, problems } = await trial.run({ holdSeconds: 600 }, [trial.worker(), lost]);
    expect([outcome, problems]).toEqual(['failed', ['The figures are incomplete: no answer']]);
    expect([trial.namespaces, trial.world.list('claim')]).toEqual([[], []]);
  });

  it('removes its first namespace when it may not make the second', async () => {
    const trial = await Trial.start();
    trial.transport.fail({ verb: 'create', name: 'poolkeeper-load-test-1' }, { refuse: 403 });
    await expect(trial.run()).rejects.toThrow('needs namespaces of its own');
    expect(trial.namespaces).toEqual([]);
  });
});

describe("a worker's client", () => {
  it('refuses a namespace that the run did not make', async () => {
    const { api, target, world } = new Trial();
    const site = await new RunNamespaces(target, 'test', 1).prepare();
    const open = (namespaces: any) =>
      claimsOn(api)({ site: { ...site, namespaces }, scenario: scenario(), index: 0, workers: 1 }, () => undefined);
    const { metadata } = world.server.get({ apiVersion: 'v1', kind: 'Namespace', name: 'team' })!;
    await expect(open([metadata])).rejects.toThrow("the run's namespace team is not there");
    await expect(open([{ ...site.namespaces[0], uid: 'of another cluster' }])).rejects.toThrow('is not there');
    await expect((await open(site.namespaces)).delete('team/mine')).rejects.toThrow('not part of the run');
  });
});

describe('the report', () => {
  it('has three plots, refers to nothing outside itself, and shows text from the cluster as text', async () => {
    const text = '</title><script>alert("x")</script>\u001b[2J';
    const ran = await (await Trial.start()).run();
    const result = {
      ...ran,
      workers: [text],
      problems: [text],
      target: { ...ran.target, description: text },
      invariants: [{ ...ran.invariants[0]!, breaches: 1, examples: [text] }],
    };
    const html = reportOf(result);
    expect(html.match(/<svg /g)).toHaveLength(3);
    expect(html.match(/&#60;script&#62;/g)).toHaveLength(4);
    expect(html).not.toMatch(/<script|href=|src=|url\(|NaN|Infinity|undefined/);
    expect(html + summaryOf(result, (_, plain) => plain)).not.toContain('\u001b');
  });

  const tilesOf = (result) =>
    Object.fromEntries(
      [...reportOf(result).matchAll(/"tile"><span>(.*?)<\/span><b>(.*?)</g)].map(([, ...tile]) => tile),
    );

  it('gives no time to ready when nothing was ready', async () => {
    const result = await new Trial().run();
    expect(tilesOf(result)).toMatchObject({ 'Median time to ready': '-', '99th percentile': '-' });
    expect(reportOf(result)).toContain(`Until ready</td>${'<td>timeout</td>'.repeat(4)}`);
    expect(reportOf(result)).not.toMatch(/NaN|Infinity|undefined/);
    expect(summaryOf(result, (_, plain) => plain)).toMatch(/^ready( +timeout){4}$/m);
  });

  it('gives the percentiles that served claims reach, and one peak rate', async () => {
    const ran = await (await Trial.start()).run();
    const result = {
      ...ran,
      claims: { ...ran.claims, timedOut: 1 },
      readyMs: { p50: 30, p90: 40, p99: 20_000, max: 20_100 },
      saturation: { second: 2, servedPerSecond: 3.7 },
    };
    expect(tilesOf(result)).toMatchObject({ 'Median time to ready': '30 ms', '99th percentile': 'timeout' });
    expect(Object.entries(tilesOf(result)).filter(([name]) => name.startsWith('Peak'))).toEqual([
      ['Peak per second, over 3 s', '3.7'],
    ]);
    expect(reportOf(result)).toContain('up to 3.7 claims a second');
  });

  it('can be drawn for a run in which nothing happened', async () => {
    const trial = await Trial.start();
    trial.world.clock.after(1, () => trial.interruption.abort());
    expect(reportOf(await trial.run({ rate: 0.01, seconds: 3600 }))).not.toMatch(/NaN|Infinity|undefined/);
  });
});
