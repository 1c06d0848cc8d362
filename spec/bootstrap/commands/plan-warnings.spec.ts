import { describe, expect, it } from 'vitest';
import { noEffects, planOf } from '../../../actors/rules/plan/report.js';
import { compare } from '../../../bootstrap/commands/plan/compare.js';
import { sortFiles } from '../../../bootstrap/commands/plan/files.js';
import { summaryOf } from '../../../bootstrap/commands/plan/outline.js';
import { operatorOf } from '../../../bootstrap/commands/plan/run.js';
import { parseManifests } from '../../../bootstrap/manifests/parse.js';
import { Names } from '../../../protocols/api/names.js';
import { thingProvider, World } from '../../support/world.js';

const names = new Names('poolboy');
const provider = (namespace?: string, changes = {}) => ({
  ...names.kinds.provider,
  metadata: { name: 'thing', namespace },
  spec: thingProvider(changes),
});
function filesOf(...objects: object[]) {
  const text = objects.map((object) => JSON.stringify(object)).join('\n---\n');
  return sortFiles(parseManifests('edit.yaml', Buffer.from(text), false), names.domain);
}

async function plan(world: World, ...objects: object[]) {
  const [{ api }, files] = [world.replica, filesOf(...objects)];
  const located = await operatorOf({ api, names, namespace: 'team', isOperatorNamespaceGiven: false }, files);
  return compare(api, files, { names: located, namespace: 'team', now: 0, etaEnabled: false, progress: () => {} });
}

describe('poolkeeper plan', () => {
  it('believes the namespace in the files only while the cluster has no provider', async () => {
    const world = await World.start();
    expect((await plan(world, provider('team'))).edits).toMatchObject([{ namespace: 'team', action: 'create' }]);
    await world.create('provider', 'thing', thingProvider());
    await expect(plan(world, provider('team'))).rejects.toThrow("is in team, but the operator's namespace is poolboy");
  });

  it('warns of two versions of a provider, and not of two copies', () => {
    expect(filesOf(provider(), provider('poolboy', { paused: true })).faults).toMatchObject([
      { severity: 'warning', reason: 'Duplicate', message: 'is also at edit.yaml:1; this later one is used' },
    ]);
    expect(filesOf(provider(), provider()).faults).toEqual([]);
  });

  it('says that a new pool will build', async () => {
    const spec = { minAvailable: 2, provider: { name: 'thing' } };
    const pool = { ...names.kinds.pool, metadata: { name: 'things' }, spec };
    expect((await plan(await World.start(), provider(), pool)).notes).toEqual([
      expect.stringContaining('things is new, and will build its warm handles (minAvailable: 2)'),
    ]);
  });

  it('counts failures first, and what else would not go as written', () => {
    const [handle, object] = [{ handle: 'h', reason: 'R', message: 'm' }, { changes: [] } as any];
    const failing = [handle, { ...handle, message: 'other' }, { pool: 'p', reason: 'R', message: 'm' }];
    const effects = { ...noEffects(), failing, held: [handle], leftBehind: [object], dropped: [object] };
    expect(summaryOf(planOf([{} as any], [effects]))).toBe(
      'Plan: 1 handle would fail, 1 pool would fail, 0 objects to patch, 0 to create, 0 to delete, ' +
        '0 warm handles outdated, 0 claims invalid, 1 object left behind, 1 object with dropped changes, 1 handle held back.',
    );
  });
});
