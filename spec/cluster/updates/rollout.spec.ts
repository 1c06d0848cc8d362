import { execFile } from 'node:child_process';
import { expect, it } from 'vitest';
import { REVISION } from '../../../protocols/api/revision.js';
import { describeCluster } from '../../support/control-plane/describe.js';
import { MAIN } from '../../support/site.js';
import { APPLY, catalogue, condition, CONFIG_MAP } from './catalogue.js';

const NEW_ONLY = { ...APPLY, rollout: { type: 'NewOnly' } };
const QUICK = ['--interval', '0s'];

describeCluster('a rollout', (cluster) => {
  const stage = catalogue(cluster);
  const { provider, claim, objectOf, touch } = stage;
  const edit = (object: any, spec: object) => stage.site.patch(object, { spec });
  const versioned = (version: string) => ({ ...CONFIG_MAP, data: { version } });
  const reaches = async (mine: any, version: string, index = 0) =>
    stage.site.until(await objectOf(mine, index), ({ data }) => data.version === version);
  const rollout = (args: string[], input = '') =>
    new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) =>
      execFile(process.execPath, [MAIN, 'rollout', ...args], { env: stage.site.env }, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      ).stdin!.end(input),
    );
  const counts = async (name: string) =>
    JSON.parse((await rollout(['status', name, '-o', 'json'])).stdout).revisions.map(({ handles }: any) => handles);

  it.concurrent(
    'keeps bound handles on their revision, links included, until they are promoted (P58, P61)',
    async () => {
      const disk = await provider('disk', versioned('d1'), APPLY);
      const app = await provider('app', versioned('a1'), { ...NEW_ONLY, linkedResourceProviders: [{ name: 'disk' }] });
      const first = await claim('first', 'app');
      const metadata = { namespace: await cluster.namespace('other') };
      const second = await stage.ready(
        await stage.site.create('claim', 'second', { provider: { name: 'app' } }, metadata),
      );
      await edit(disk, { override: versioned('d2') });
      await edit(app, { override: versioned('a2'), parameters: [{ name: 'size', required: true }] });
      await reaches(await claim('third', 'app', { size: 1 }), 'a2', 1);
      expect([(await touch(first, 0)).data, (await touch(first, 1)).data]).toEqual([
        { version: 'd1' },
        { version: 'a1' },
      ]);
      expect(condition(await stage.site.fresh(first), 'Degraded')).toBeUndefined();
      await edit(app, { parameters: null });

      expect(await rollout(['promote', 'app'], 'n\n')).toMatchObject({
        code: 1,
        stdout: expect.stringContaining('moves 3 handles'),
      });
      expect(await rollout(['promote', 'app', '-n', metadata.namespace, ...QUICK], 'y\n')).toMatchObject({ code: 0 });
      await Promise.all([reaches(second, 'd2', 0), reaches(second, 'a2', 1)]);
      expect((await counts('app')).filter(Boolean)).toEqual([1, 1, 1]);
      expect((await objectOf(first, 1)).data.version).toBe('a1');

      expect(await rollout(['undo', 'app', '--yes'])).toMatchObject({ code: 0 });
      await Promise.all([reaches(second, 'd1', 0), reaches(second, 'a1', 1)]);
      await edit(app, { rollout: null });
      await Promise.all([reaches(first, 'a2', 1), reaches(second, 'd2', 0)]);
    },
  );

  it.concurrent('stops when a promoted handle becomes unready, and does not go on when run again (P61)', async () => {
    const stored = await provider('frail', versioned('good'), { ...NEW_ONLY, readinessCheck: "data.version != 'bad'" });
    await Promise.all(['a', 'b', 'c'].map((name) => claim(`frail-${name}`, 'frail')));
    await edit(stored, { override: versioned('bad') });
    for (let run = 0; run < 2; run++) {
      const outcome = await rollout(['promote', 'frail', '--yes', '--timeout', '1s', ...QUICK]);
      expect(outcome).toMatchObject({
        code: 1,
        stdout: expect.stringContaining('Stopped, because promoted handles are not ready'),
      });
      expect(await counts('frail')).toEqual([2, 1]);
    }
    await edit(stored, { override: versioned('mended') });
    expect(await rollout(['promote', 'frail', '--yes', '--count', '3', ...QUICK])).toMatchObject({ code: 0 });
    expect((await counts('frail')).at(-1)).toBe(3);
  });

  it.concurrent('undoes only the latest promotion, however often it is asked (P61)', async () => {
    const stored = await provider('twice', versioned('1'), NEW_ONLY);
    await Promise.all(['a', 'b'].map((name) => claim(`twice-${name}`, 'twice')));
    for (const [version, count] of Object.entries({ 2: '2', 3: '1' })) {
      await edit(stored, { override: versioned(version) });
      expect(await rollout(['promote', 'twice', '--yes', '--count', count, ...QUICK])).toMatchObject({ code: 0 });
    }
    const undo = async (...args: string[]) => (await rollout(['undo', 'twice', '--yes', ...args])).stdout;
    expect((await undo()).match(/revision \d to \d/g)).toEqual(['revision 3 to 2']);
    expect(await undo()).toMatch(/nothing was moved.*--from 2/s);
    expect((await undo('--from', '2')).match(/revision \d to \d/g)).toEqual(['revision 2 to 1']);
  });

  it.concurrent('stores revisions as ControllerRevisions, and says what a provider without them lacks', async () => {
    await provider('stored', versioned('1'), NEW_ONLY);
    await provider('immediate', versioned('1'));
    await claim('stored');
    const revisions = await cluster.api.list<any>(REVISION, { namespace: stage.site.names.namespace });
    const ours = revisions.filter(({ data }) => data.provider === 'stored');
    expect(ours).toMatchObject([{ revision: 1, data: { specs: { stored: { override: versioned('1') } } } }]);
    expect((await rollout(['status', 'stored'])).stdout).toMatch(
      new RegExp(`1 \\(current\\) +${ours[0].metadata.name} +1 +1 `),
    );
    expect(await rollout(['promote', 'immediate'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('NewOnly'),
    });
  });
});
