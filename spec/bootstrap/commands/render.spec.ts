import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';
import { command as lint } from '../../../bootstrap/commands/lint.js';
import { command } from '../../../bootstrap/commands/render.js';
import { canonical } from '../../../protocols/json/value.js';
import { parseManifests } from '../../support/control-plane/cluster.js';
import { DOMAIN, THING, thingProvider, World } from '../../support/world.js';
import { runCommand } from './run-command.js';

const folder = mkdtempSync(join(tmpdir(), 'poolkeeper-render-'));
afterAll(() => rmSync(folder, { recursive: true }));

let files = 0;
function saved(content: string | Buffer): string {
  const path = join(folder, `${files++}.yaml`);
  writeFileSync(path, content);
  return path;
}

const ours = (kind: string, name: string, spec: object, metadata = {}) => ({
  apiVersion: `${DOMAIN}/v1`,
  kind,
  metadata: { name, ...metadata },
  spec,
});
const provider = (name: string, spec: object) => ours('ResourceProvider', name, spec);
const claim = (spec: object, name = 'mine') => ours('ResourceClaim', name, spec, { namespace: 'team' });
const documents = (objects: object[]) => objects.map((object) => stringify(object)).join('---\n');

async function render(objects: object[], ...args: string[]) {
  const outcome = await runCommand(command, saved(documents(objects)), ...args);
  return { ...outcome, objects: parseManifests(outcome.stdout) as any[] };
}

const EXAMPLES = ['1-providers', '2-pool', '3-claim'].map((name) =>
  readFileSync(`deploy/examples/${name}.yaml`, 'utf8'),
);
const examples: any[] = EXAMPLES.flatMap(parseManifests);

it("poolkeeper render refuses a tenant's fields under STRICT_TENANCY", async () => {
  const file = 'spec/cluster/tenants/cases/list-claim-adds-host-access.yaml';
  expect((await runCommand(command, file)).stdout).toContain('hostPID');
  vi.stubEnv('STRICT_TENANCY', 'true');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { code, stdout, stderr } = await runCommand(command, file);
  expect([code, stdout]).toEqual([1, '']);
  expect(stderr).toContain('hostPID');
});

describe('poolkeeper render, given a pool', () => {
  const sized = provider('sized', {
    parameters: [{ name: 'size' }],
    template: { enable: true, definition: { spec: { size: '{{ size | int }}' } } },
    override: { ...THING, metadata: { namespace: 'things' } },
  });
  const choice = (size: number) => ({ provider: { name: 'sized', parameterValues: { size } } });
  const pool = ours('ResourcePool', 'warm', { minAvailable: 3, ...choice(2) });

  it('prints the objects of one warm handle', async () => {
    const { code, stdout, objects } = await render([sized, pool]);
    expect([code, objects]).toMatchObject([0, [{ ...THING, metadata: { namespace: 'things' }, spec: { size: 2 } }]]);
    expect(stdout).toMatch(/^# ResourcePool \S*warm, entry/);
  });

  it('takes it beside claims only with --pools', async () => {
    const sizes = async (...args: string[]) =>
      (await render([sized, pool, claim(choice(5))], ...args)).objects.map(({ spec }) => spec.size);
    expect([await sizes(), await sizes('--pools')]).toEqual([[5], [5, 2]]);
  });

  it('says why it cannot build', async () => {
    const { code, stdout, stderr } = await render([pool]);
    expect([code, stdout]).toEqual([1, '']);
    expect(stderr).toContain('ResourcePool warm: ResourceProvider (sized) not found');
  });
});

describe('poolkeeper render', () => {
  const linked = (override: object, link: object = {}) => [
    provider('thing', thingProvider()),
    provider('app', {
      template: { enable: true },
      linkedResourceProviders: [
        {
          name: 'thing',
          resourceName: 'db',
          waitFor: "phase == 'Ready'",
          templateVars: [
            { name: 'phase', from: '/status/phase' },
            { name: 'host', from: '/status/host' },
          ],
          ...link,
        },
      ],
      override: { ...THING, metadata: { namespace: 'things' }, ...override },
    }),
    claim({ provider: { name: 'app' } }),
  ];

  it.each<[string, any[]]>([
    ['the examples', examples.filter(({ kind }) => kind !== 'ResourcePool')],
    [
      'parameters',
      [provider('thing', thingProvider()), claim({ provider: { name: 'thing', parameterValues: { size: 3 } } })],
    ],
    [
      'a claim that lists its resources, with matching, defaults and times',
      [
        provider('listed', {
          match: { kind: 'Thing' },
          default: { spec: { by: '{{ resource_claim.name }}', size: 1 } },
          template: { enable: true },
          lifespan: { default: '2h' },
          override: {
            ...THING,
            metadata: { namespace: 'things' },
            spec: {
              until: '{{ resource_handle.spec.lifespan.end }}',
              from: '{{ resource_claim.status.lifespan.start }}',
            },
          },
        }),
        claim({ resources: [{ template: { kind: 'Thing', spec: { size: 2 } } }, { template: { kind: 'Thing' } }] }),
      ],
    ],
    [
      'a link that waits for no status',
      linked(
        { spec: { of: '{{ db }}' } },
        { waitFor: 'db is defined', templateVars: [{ name: 'db', from: '/metadata/name' }] },
      ),
    ],
  ])('gives what the real actors create, for %s', async (_, objects) => {
    const world = await World.start();
    const created: any[] = [];
    world.server.observe(({ type, object }) => {
      if (type === 'ADDED' && object.metadata.annotations?.[`${DOMAIN}/resource-index`]) created.push(object);
    });
    for (const { kind, metadata, spec } of objects)
      await world.create(kind === 'ResourceClaim' ? 'claim' : 'provider', metadata.name, spec);

    const rendered = await render(objects, '-n', 'team', '--now', world.in(0));
    // Names, uids and passwords are drawn by chance, and the server adds fields of its own.
    const comparable = ({
      apiVersion,
      kind,
      metadata: { name, namespace, annotations },
      spec,
      data,
      stringData,
    }: any) => {
      const special = {
        Secret: Object.keys(data ?? stringData ?? {}),
        Namespace: [],
        StatefulSet: { replicas: 1, ...spec },
      };
      const body = special[kind as string] ?? { spec, data };
      const { [`${DOMAIN}/resource-applied-hash`]: hashOfDrawnValues, ...plain } = annotations;
      return canonical({ apiVersion, kind, name, namespace, annotations: plain, body })
        .replaceAll(annotations[`${DOMAIN}/resource-handle-name`].slice(-5), 'GUID')
        .replaceAll(annotations[`${DOMAIN}/resource-handle-uid`], 'UID');
    };
    expect(created).not.toEqual([]);
    expect(rendered.objects.map(comparable)).toEqual(created.map(comparable));
    expect(rendered).toMatchObject({ code: 0, stderr: '' });
  });

  it('shows an entry that waits for a link, and marks what only a cluster knows', async () => {
    const { objects, stdout, code } = await render(linked({ spec: { url: 'db://{{ host }}' } }));
    expect(objects[1].spec).toEqual({ url: 'db://<db.status.host>' });
    expect(stdout).toContain(
      `# It is created only once db meets "phase == 'Ready'".\n# Only a cluster can fill in <db.status.host>.`,
    );
    expect(code).toBe(0);
  });

  it('takes the state of a linked object from the files', async () => {
    const objects = linked({ spec: { url: 'db://{{ host }}' } });
    const [thing] = (await render(objects)).objects;
    const rendered = await render([...objects, { ...thing, status: { phase: 'Ready', host: 'db.example' } }]);
    expect(rendered.objects[1].spec).toEqual({ url: 'db://db.example' });
    expect(rendered.stdout).not.toContain('only once');
  });

  it('says so when a waiting entry cannot be shown, without calling that a fault', async () => {
    const { objects, stdout, code } = await render(
      linked({ spec: { url: '{{ resource_states[0].status.host.name }}' } }),
    );
    expect([objects.length, code]).toEqual([1, 0]);
    expect(stdout).toContain('# It cannot be shown without that state: ResourceProvider app, spec.override');
  });

  it('renders past approval, a start time and disableCreation, and notes each', async () => {
    const override = { ...THING, spec: { at: '{{ resource_claim.status.lifespan.start }}' } };
    const { objects, stdout } = await render([
      provider('thing', thingProvider({ approval: { required: true }, override })),
      claim({ provider: { name: 'thing' }, disableCreation: true, lifespan: { start: '2999-01-01T00:00:00Z' } }),
    ]);
    expect(objects[0].spec.at).toBe('2999-01-01T00:00:00Z');
    expect(stdout).toMatch(/starts at 2999-01-01T00:00:00Z.\n.*is approved.\n.*waits for a warm one/);
  });

  it('finds the requester among the files', async () => {
    const annotations = { 'openshift.io/requester': 'user-1' };
    const { objects } = await render([
      provider('thing', thingProvider()),
      claim({ provider: { name: 'thing' } }),
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'team', annotations } },
    ]);
    expect(objects[0].metadata.annotations[`${DOMAIN}/resource-requester-user`]).toBe('user-1');
  });

  it('names the file, line and cause for each claim at fault, and renders the others', async () => {
    const { objects, stderr, code } = await render([
      claim({ provider: { name: 'thing', parameterValues: { size: 9 } } }, 'big'),
      claim({ provider: { name: 'gone' } }, 'lost'),
      claim({ provider: { name: 'broken' } }, 'typo'),
      claim({ provider: { name: 'thing' } }, 'good'),
      provider('thing', thingProvider()),
      provider('broken', thingProvider({ override: { ...THING, spec: '{{ 1 | nope }}' } })),
    ]);
    expect(stderr.trim().split('\n')).toEqual([
      expect.stringMatching(/\.yaml:1: error: ResourceClaim big: .*Parameter size/),
      expect.stringMatching(/\.yaml:12: error: ResourceClaim lost: .*\(gone\) not found; is it among the files/),
      expect.stringMatching(/error: ResourceClaim typo: ResourceProvider broken, spec.override: .*'nope'/),
    ]);
    expect([objects.length, code]).toEqual([1, 1]);
  });

  it.each<[object, string]>([
    [{ kind: 'CONFIGMAP' }, 'there is no kind CONFIGMAP; did you mean ConfigMap?'],
    [{ kind: 'ConfigMap.' }, '"ConfigMap." cannot be a kind'],
    [{ metadata: {} }, 'a ConfigMap needs metadata.namespace'],
    [{ metadata: { namespace: 'a', name: 'Not Valid' } }, 'metadata.name: '],
    [{ metadata: { namespace: 'a', labels: { size: 'a b' } } }, 'metadata.labels: '],
    [{ data: { size: 1 } }, 'cannot unmarshal ConfigMap.data'],
  ])('prints %j, and says that a server would refuse it', async (changes, cause) => {
    const override = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'a' }, ...changes };
    const { objects, stderr, code } = await render([provider('p', { override }), claim({ provider: { name: 'p' } })]);
    expect(stderr).toContain(`an API server would refuse entry p: ${cause}`);
    expect([objects.length, code]).toEqual([1, 1]);
  });

  it('names a comment in JSON as the cause', async () => {
    const { stderr } = await runCommand(command, saved(`// mine\n${JSON.stringify(examples, null, 2)}`));
    expect(stderr).toMatch(/:1: error: .*JSON has no comments/);
  });

  it('runs eta only when told to', async () => {
    const objects = [
      provider('eta', { template: { enable: true, style: 'eta' }, override: { ...THING, spec: '<%= 6 * 7 %>' } }),
      claim({ provider: { name: 'eta' } }),
    ];
    expect(await render(objects)).toMatchObject({ code: 1, stderr: expect.stringContaining('add --eta') });
    expect((await render(objects, '--eta')).objects[0].spec).toBe(42);
  });

  it.each(['yaml', 'json'])('keeps a tenant’s text data, in %s', async (format) => {
    for (const owner of ['yes', '010', '{{ 1 + 1 }}', 'a\n---\nb', '\u001b[2J\u009b\u202e\r']) {
      const source = JSON.stringify([
        provider('thing', thingProvider()),
        claim({ provider: { name: 'thing', parameterValues: { owner } } }),
      ]);
      const { stdout } = await runCommand(command, saved(source), '-o', format);
      expect(stdout).toMatch(/^[ -~\n]*$/);
      expect(parseManifests(stdout)).toMatchObject([{ spec: { owner } }]);
      expect(stdout).not.toMatch(/owner: (yes|010)/);
    }
  });

  it('loops over a map in the order that an API server keeps', async () => {
    const override = { ...THING, spec: '{% for key in map %}{{ key }}{% endfor %}' };
    const spec = { vars: { map: { b: 1, a: 2 } }, template: { enable: true }, override };
    expect((await render([provider('p', spec), claim({ provider: { name: 'p' } })])).objects[0].spec).toBe('ab');
  });

  it('cannot run without a claim, or with a time that is none', async () => {
    await expect(render([provider('thing', thingProvider())])).rejects.toThrow('there is no ResourceClaim');
    await expect(render(examples, '--now', 'soon')).rejects.toThrow('--now must be a time');
  });

  it('renders every valid claim of a cluster that Poolboy left', async () => {
    const path = 'spec/cluster/operator/takeover/cluster.json';
    const { stdout, stderr } = await runCommand(command, path);
    expect(stderr).toMatch(/^[^\n]*ResourceClaim db-invalid: [^\n]*\n$/);
    expect(parseManifests(stdout).length).toBeGreaterThan(15);
  });
});

describe('the examples', () => {
  const yaml = EXAMPLES.join('---\n');
  const list = (items: object[]) => ({ apiVersion: 'v1', kind: 'List', items });
  const results = async (content: string | Buffer) => {
    const path = saved(content);
    return [await runCommand(lint, path, '--strict'), await runCommand(command, path)];
  };

  it('lint clean and render, as a folder with all that is under it', async () => {
    expect(await runCommand(lint, 'deploy/examples', '--strict')).toMatchObject({ code: 0 });
    expect(await runCommand(command, 'deploy/examples')).toMatchObject({ code: 0, stderr: '' });
  });

  it.each<[string, string | Buffer]>([
    ['CRLF and a byte-order mark', `\ufeff${yaml.replaceAll('\n', '\r\n')}`],
    ['UTF-16', Buffer.from(`\ufeff${yaml}`, 'utf16le')],
    ['the other order, and empty documents', `---\n${EXAMPLES.toReversed().join('---\n---\n')}---\n`],
    ['a List', stringify(list(examples))],
    ['JSON with sorted keys', canonical(list(examples))],
    ['a stream of JSON', examples.map((object) => JSON.stringify(object, null, 2)).join('\n')],
  ])('give the same results with %s', async (_, content) => {
    expect(await results(content)).toEqual(await results(yaml));
  });

  it('give the same results when exported from a running installation', async () => {
    const world = await World.start();
    for (const object of examples) {
      const namespace = object.kind === 'ResourceClaim' ? 'default' : 'poolboy';
      world.server.create({ ...object, metadata: { ...object.metadata, namespace } });
      await world.advance(1000);
    }
    for (const database of world.list({ apiVersion: 'apps/v1', kind: 'StatefulSet' }))
      await world.patch(database, { status: { replicas: 1, readyReplicas: 1 } });
    const exported = (['claim', 'pool', 'provider'] as const).flatMap((kind) => world.list(kind));
    expect(exported[0].status).toMatchObject({ ready: true, resourcePool: { name: 'previews' } });
    expect(await results(stringify(list(exported)))).toEqual(await results(yaml));
  });
});
