import { expect, it } from 'vitest';
import { compare } from '../../../bootstrap/commands/plan/compare.js';
import { sortFiles } from '../../../bootstrap/commands/plan/files.js';
import { summaryOf } from '../../../bootstrap/commands/plan/outline.js';
import { parseManifests } from '../../../bootstrap/manifests/parse.js';
import { describeCluster } from '../../support/control-plane/describe.js';
import { eventually, uniqueName } from '../../support/control-plane/index.js';
import { APPLY, catalogue, CONFIG_MAP } from './catalogue.js';

const FILTERED = { updateFilters: [{ pathMatch: '/(data|dta)(/.*)?', allowedOps: ['add', 'replace'] }] };

describeCluster("a plan's dry runs", (cluster) => {
  const stage = catalogue(cluster);

  /** Plans an edit of a provider that has two claims, as a user with those verbs. */
  async function plan(name: string, policy: object, from: object, to: object, verbs = ['get', 'list', 'patch']) {
    const user = uniqueName('planner');
    await cluster.grant(user, [{ apiGroups: ['*'], resources: ['*'], verbs }]);
    const { apiVersion, kind, metadata, spec } = await stage.provider(name, { ...CONFIG_MAP, ...from }, policy);
    await Promise.all(['a', 'b'].map((one) => stage.claim(`${name}-${one}`, name)));
    const override = { ...spec.override, ...to };
    const edit = { apiVersion, kind, metadata: { name, namespace: metadata.namespace }, spec: { ...spec, override } };
    const { names, team } = stage.site;
    const files = sortFiles(parseManifests('edit.yaml', Buffer.from(JSON.stringify(edit)), false), names.domain);
    const options = { names, namespace: team, now: Date.now(), etaEnabled: false, progress: () => {} };
    const made = await compare(await cluster.client(cluster.kubeconfigFor(user)), files, options);
    return { ...made, patches: () => cluster.requestsOf(user).filter(({ verb }) => verb === 'patch') };
  }

  it.concurrent.each([
    ['applied', APPLY],
    ['filtered', FILTERED],
  ])('find a field that cannot change, with one request for the group: %s', async (name, policy) => {
    const made = await plan(name, policy, { immutable: true, data: { a: '1' } }, { data: { a: '2' } });
    const refusal = { reason: 'PatchRefused', message: expect.stringContaining('immutable') };
    expect(made.failing).toMatchObject([refusal, refusal]);
    expect(summaryOf(made)).toMatch(/^Plan: 2 handles would fail, /);
    await eventually(() => made.patches().length > 0);
    expect(made.patches()).toHaveLength(1);
  });

  it.concurrent('find a misspelt field, which an apply is refused for', async () => {
    const { failing } = await plan('misspelt', APPLY, {}, { dta: { a: '1' } });
    expect(failing.map(({ message }) => message)).toEqual(Array(2).fill(expect.stringContaining('.dta')));
  });

  it.concurrent("pass on the server's warnings", async () => {
    expect(await plan('warned', FILTERED, {}, { dta: { a: '1' } })).toMatchObject({
      failing: [],
      notes: [expect.stringContaining('unknown field "dta"')],
    });
  });

  it.concurrent('leave a note without the right to patch', async () => {
    expect(await plan('unseen', APPLY, { data: { a: '1' } }, { data: { a: '2' } }, ['get', 'list'])).toMatchObject({
      failing: [],
      notes: [expect.stringContaining('403 Forbidden')],
    });
  });
});
