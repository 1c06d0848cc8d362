import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import { MASK } from '../../../actors/rules/explain/masking.js';
import { DEFAULT_DOMAIN } from '../../../protocols/api/names.js';
import { seededRandom } from '../../../protocols/runtime/random.js';
import { describeCluster } from '../../support/control-plane/describe.js';
import { eventually, parseManifests, uniqueName } from '../../support/control-plane/index.js';
import { MAIN } from '../../support/site.js';
import { APPLY, catalogue, condition, CONFIG_MAP } from './catalogue.js';
import { documents, planOf, rehearsal } from './rehearsal.js';

const changed = (object: any, change: (spec: any) => unknown) => {
  const copy = structuredClone(object);
  change(copy.spec);
  return copy;
};
const changesIn = (groups: readonly any[]) =>
  groups.flatMap(({ objects }) => objects.flatMap((one: any) => one.changes));

describeCluster('poolkeeper plan', (cluster) => {
  const stage = catalogue(cluster);
  const [reader, writer] = [uniqueName('reader'), uniqueName('writer')];
  let planner: any;
  beforeAll(async () => {
    await Promise.all([
      cluster.grant(writer),
      cluster.grant(reader, [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }]),
    ]);
    planner = await cluster.client(cluster.kubeconfigFor(writer));
  });

  const ours = (
    kind: 'provider' | 'pool' | 'claim',
    name: string,
    spec: object,
    namespace = stage.site.names.namespace,
  ): any => ({
    ...stage.site.names.kinds[kind],
    metadata: { name, namespace },
    spec,
  });

  /** Installs objects in order, and waits for each pool and claim. */
  async function install(namespace: string, objects: any[]) {
    for (const object of objects) {
      const [stored] = await cluster.apply([object]);
      if (/Resource(Claim|Pool)/.test(object.kind)) await stage.ready(stored);
    }
    const scene = rehearsal(stage.site, planner, namespace);
    await scene.settle();
    return scene;
  }

  async function load(name: string, rename = (text: string) => text) {
    const { domain, namespace: operator } = stage.site.names;
    const namespace = await cluster.namespace(name);
    const text = rename(readFileSync(new URL(`cases/${name}.yaml`, import.meta.url), 'utf8'))
      .replaceAll('example.com', `${namespace}.example.com`)
      .replaceAll(DEFAULT_DOMAIN, domain)
      .replace(/namespace: (\w+)/g, (_, given) => `namespace: ${given === 'poolboy' ? operator : namespace}`);
    const objects = parseManifests(text).filter(({ kind }) => kind !== 'Namespace') as any[];
    const claims = objects.filter(({ kind }) => kind === 'ResourceClaim');
    for (const [index, { metadata }] of claims.entries()) metadata.name += index;
    const scene = await install(namespace, objects);
    const provider = (wanted: string) =>
      objects.find(({ kind, metadata }) => kind === 'ResourceProvider' && metadata.name === wanted);
    expect(
      (
        await planOf(
          stage.site,
          planner,
          objects.filter(({ kind }) => kind !== 'ResourceClaim'),
        )
      ).changed,
    ).toBe(false);
    return { ...scene, claims, provider };
  }

  it.concurrent('foretells a link that is added and dropped, and the edit of a claim', async () => {
    const { check, provider, claims } = await load('link-added-later');
    const linking = changed(provider('machine'), (spec) => (spec.linkedResourceProviders = [{ name: 'disk' }]));
    expect((await check(linking)).created).toMatchObject([{ provider: 'disk' }]);
    const stop = await check(changed(claims[0], (spec) => (spec.provider.parameterValues.power = 'stop')));
    expect(changesIn(stop.patched)).toEqual([{ op: 'replace', path: '/data/power', from: 'run', to: 'stop' }]);
    expect((await check(provider('machine'))).leftBehind).toMatchObject([{ provider: 'disk' }]);
  });

  it.concurrent("foretells what claims add and delete by a link's when", async () => {
    const { check, claims } = await load('link-when');
    const plan = await check(
      ...claims.map((claim, index) =>
        changed(claim, (spec) => (spec.provider.parameterValues = { extra: index > 0, size: 'xl' })),
      ),
    );
    expect([plan.created.length, plan.deleted.length, plan.patched.map(({ objects }) => objects.length)]).toEqual([
      1,
      1,
      [2],
    ]);
  });

  it.concurrent("leaves the server's defaults out", async () => {
    const { check, provider } = await load('defaults-removed');
    const plan = await check(
      changed(
        provider('sc'),
        (spec) => (spec.override.spec.template.spec.containers[0].image = 'example.invalid/app:2'),
      ),
      changed(provider('jd'), (spec) => (spec.override.metadata.labels = { tier: 'setup' })),
    );
    expect(changesIn(plan.patched)).toMatchObject([{ path: '/spec/template/spec/containers/0/image' }]);
    expect(changesIn(plan.dropped)).toContainEqual({ op: 'add', path: '/metadata/labels/tier', to: 'setup' });
  });

  it.concurrent('knows that a removed parameter stays, and which claims become invalid', async () => {
    const { check, provider, claims } = await load('param-removed');
    expect((await check(changed(claims[0], (spec) => (spec.provider.parameterValues = {})))).patched).toEqual([]);
    const plan = await check(changed(provider('pr'), (spec) => spec.parameters.push({ name: 'zone', required: true })));
    expect(plan.invalid).toMatchObject([{ reason: 'InvalidParameters' }]);
    await stage.site.until(claims[0], (one) => condition(one, 'Degraded')?.message === plan.invalid[0]!.message);
  });

  it.concurrent("masks a Secret's values", async () => {
    const { check, provider } = await load('secret-emptied');
    const plan = await check(changed(provider('se'), (spec) => (spec.override.stringData.user = 'bob')));
    expect(changesIn(plan.patched)).toEqual([{ op: 'replace', path: '/data/user', from: MASK, to: MASK }]);
  });

  it.concurrent('foretells which warm handles become outdated', async () => {
    const { check, provider, objects } = await load('secret-not-updated');
    await eventually(async () => Object.keys(await objects()).length === 2);
    const plan = await check(changed(provider('ss'), (spec) => (spec.override.stringData = { region: 'north' })));
    expect([plan.outdated.length, changesIn(plan.dropped).length]).toEqual([1, 2]);
    const { status } = await stage.site.until(ours('pool', 'ss', {}), (one) => one.status.outdated === 1);
    expect(plan.outdated).toEqual([{ pool: 'ss', handle: status.resourceHandles[0].name }]);
  });

  it.concurrent("foretells a claim's edit of a Secret that came from a pool", async () => {
    const { check, claims, objects } = await load('secret-not-updated', (text) => text.replace(/\bss\b/g, 'login'));
    await eventually(async () => Object.keys(await objects()).length === 2);
    const plan = await check(changed(claims[0], (spec) => (spec.provider.parameterValues.user = 'bob')));
    expect(changesIn(plan.patched)).toEqual([{ op: 'replace', path: '/data/user', from: MASK, to: MASK }]);
    expect(plan.outdated).toEqual([]);
    const users = Object.values(await objects()).map(({ data }) => atob(data.user));
    expect(users.sort()).toEqual(['bob', 'nobody']);
  });

  it.concurrent('follows a claim that lists its resources, and a misspelt field', async () => {
    const [listed, misspelt] = await Promise.all([load('ssa-conflict'), load('misspelt-field')]);
    const plan = await listed.check(changed(listed.provider('sa'), (spec) => (spec.override.data = { b: '2' })));
    expect(changesIn(plan.patched).map(({ op }) => op)).toEqual(['remove', 'add']);
    const mended = await misspelt.check(
      changed(misspelt.provider('database'), (spec) => {
        spec.override.spec = { engine: 'postgres', encrypted: true };
        spec.updateFilters = [{ pathMatch: '/spec/.*' }];
      }),
    );
    expect(changesIn(mended.patched)).toEqual([{ op: 'add', path: '/spec/encrypted', to: true }]);
  });

  it.concurrent.each([1, 2, 3])('foretells random edits, with seed %i', async (seed) => {
    const random = seededRandom(seed);
    const pick = <T>(...options: T[]): T => options[Math.floor(random.fraction() * options.length)]!;
    const some = (keys: string[], ...values: string[]) =>
      Object.fromEntries(keys.flatMap((key) => (pick(true, true, false) ? [[key, pick(...values)]] : [])));
    const namespace = await cluster.namespace('random');
    const [main, part] = [`main-${seed}`, `part-${seed}`];
    const draw = (name: string, values: string[], more: object) =>
      ours('provider', name, {
        template: {
          enable: true,
          definition: { data: { fixed: 'x', ...some(['a'], '1', '{{ size | default(0) }}x') } },
        },
        override: {
          ...CONFIG_MAP,
          metadata: { name: `${name}-{{ guid }}`, namespace, labels: { app: name, ...some(['tier'], 'web', 'db') } },
          data: some(['b', 'c'], '1', '2', "{{ '[a-z]{12}' | strgen }}", ...values),
        },
        readinessCheck: 'metadata.name is defined',
        ...pick<object>(
          APPLY,
          APPLY,
          {},
          { updateFilters: [{ pathMatch: '/data/.*' }] },
          {
            updateFilters: [
              { pathMatch: '/data/[ab]', allowedOps: ['add', 'replace'] },
              { pathMatch: '/metadata/labels/.*' },
            ],
          },
        ),
        ...more,
      });
    const link = { name: part, templateVars: [{ name: 'theirs', from: '/data/b' }] };
    const drawMain = () =>
      draw(main, ["{{ theirs | default('none') }}"], {
        parameters: [{ name: 'size', default: { value: 's' } }],
        ...pick({}, { linkedResourceProviders: [link] }, { linkedResourceProviders: [link] }),
      });
    const { check } = await install(namespace, [
      draw(part, [], {}),
      drawMain(),
      ...['s', 'l'].map((size) =>
        ours('claim', size, { provider: { name: main, parameterValues: { size } } }, namespace),
      ),
    ]);
    let writes = 0;
    for (let round = 0; round < 8; round++)
      writes += changesIn((await check(pick(drawMain, () => draw(part, [], {}))())).patched).length;
    expect(writes).toBeGreaterThan(0);
  });

  it.concurrent('says what a rollout or a pause holds back', async () => {
    const namespace = await cluster.namespace('held');
    const version = (version: string, more: object) =>
      ours('provider', 'held', {
        override: { ...CONFIG_MAP, metadata: { name: 'held', namespace }, data: { version } },
        readinessCheck: 'metadata.name is defined',
        ...APPLY,
        ...more,
      });
    const rollout = { type: 'NewOnly' };
    const { check } = await install(namespace, [
      version('1', { rollout }),
      ours('claim', 'c', { provider: { name: 'held' } }, namespace),
    ]);
    expect(await check(version('2', { rollout }))).toMatchObject({ patched: [], held: [{ reason: 'NewOnly' }] });
    expect(await check(version('2', { paused: true }))).toMatchObject({ patched: [], held: [{ reason: 'Paused' }] });
    expect(changesIn((await check(version('2', { paused: false }))).patched)).toMatchObject([{ from: '1', to: '2' }]);
  });

  it.concurrent("needs only to read, exits as kubectl diff does, and prints a tenant's text as text", async () => {
    const namespace = await cluster.namespace('printed');
    const note = '```\n# @all <img src=x>\u001b[2J\u202e';
    const printed = (data: object) =>
      ours('provider', 'printed', {
        template: { enable: true, definition: { data } },
        override: { ...CONFIG_MAP, metadata: { name: 'printed', namespace } },
        parameters: [{ name: 'note' }, { name: 'token' }],
        updateFilters: [{ pathMatch: '/data/.*' }],
        readinessCheck: 'metadata.name is defined',
      });
    const parameterValues = { note, token: 'hunter2-hunter2' };
    await install(namespace, [
      printed({ a: '1' }),
      ours('claim', 'c', { provider: { name: 'printed', parameterValues } }, namespace),
    ]);
    const plan = (object: object, ...args: string[]) =>
      new Promise<any>((resolve) => {
        const env = { ...stage.site.env, KUBECONFIG: cluster.kubeconfigFor(reader) };
        execFile(process.execPath, [MAIN, 'plan', '-f', '-', ...args], { env }, (error, stdout, stderr) =>
          resolve({ code: error?.code ?? 0, stdout, stderr }),
        ).stdin!.end(documents([object]));
      });
    const edit = printed({ note: '{{ note }}', flags: '-t {{ token }}', drawn: "{{ '[a-z]{12}' | strgen }}" });
    const [same, text, markdown, json, wrong] = await Promise.all([
      plan(printed({ a: '1' })),
      plan(edit),
      plan(edit, '-o', 'markdown'),
      plan(edit, '-o', 'json'),
      plan(changed(edit, (spec) => (spec.overide = {}))),
    ]);
    expect([same, text, markdown, json, wrong].map(({ code }) => code)).toEqual([0, 1, 1, 1, 2]);
    expect(wrong.stderr).toContain('did you mean override?');
    expect(text.stderr).toContain('Comparing');
    expect(text.stdout).toContain('1 × ConfigMap: remove /data/a, add /data/drawn, add /data/flags, add /data/note');
    expect(changesIn(JSON.parse(json.stdout).patched).map(({ to }) => to)).toEqual([undefined, MASK, MASK, note]);
    for (const { stdout } of [text, markdown, json])
      for (const raw of ['hunter2', '\u001b', '\u202e']) expect(stdout).not.toContain(raw);
    expect(markdown.stdout.replace(/^(`{3,})diff\n[^]*?^\1$/gm, '')).not.toContain('@all');
    expect(markdown.stdout).toContain('````diff');
    // Each of the three plans with a change asks for one dry run, and does without it.
    expect(cluster.requestsOf(reader).filter(({ verb }) => !['get', 'list'].includes(verb))).toMatchObject(
      Array(3).fill({ verb: 'patch', resource: 'configmaps', code: 403 }),
    );
  });
});
