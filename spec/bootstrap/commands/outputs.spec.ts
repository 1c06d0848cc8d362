import { describe, expect, it } from 'vitest';
import { lintProvider } from '../../../actors/rules/lint/index.js';
import { compare } from '../../../bootstrap/commands/plan/compare.js';
import { sortFiles } from '../../../bootstrap/commands/plan/files.js';
import { renderFiles } from '../../../bootstrap/commands/render/run.js';
import { parseManifests } from '../../../bootstrap/manifests/parse.js';
import { Names } from '../../../protocols/api/names.js';
import { World } from '../../support/world.js';
import { explain } from './views.js';

const names = new Names('poolboy');
const PASSWORD = '{{ objects.login.data.password | b64decode }}';
const SPEC = {
  objects: [
    {
      name: 'login',
      manifest: {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: 'login', namespace: 'things' },
        stringData: { password: 'hunter2' },
      },
    },
  ],
  outputs: { name: '{{ objects.login.metadata.name }}' },
  secretOutputs: { password: PASSWORD },
};
const provider = (changes = {}): any => ({
  ...names.kinds.provider,
  metadata: { name: 'p' },
  spec: { ...SPEC, ...changes },
});
const CLAIM = { ...names.kinds.claim, metadata: { name: 'a', namespace: 'team' }, spec: { provider: { name: 'p' } } };
const read = (...objects: object[]) =>
  parseManifests('edit.yaml', Buffer.from(objects.map((one) => JSON.stringify(one)).join('\n---\n')), false);
const OPTIONS = {
  names,
  namespace: 'team',
  now: 0,
  etaEnabled: false,
  isOperatorNamespaceGiven: true,
  progress: () => {},
};

async function claimed(): Promise<World> {
  const world = await World.start();
  await world.create('provider', 'p', SPEC);
  await world.create('claim', 'a', CLAIM.spec);
  return world;
}

describe('outputs in the commands', () => {
  it.each([
    [{}, undefined],
    [{ outputs: { 'a-b': 'x' } }, 'letters, digits and underscores'],
    [{ outputs: { Password: 'x' } }, 'the same name'],
    [{ outputs: { a: '{{ brnach }}' } }, 'brnach is not defined'],
    [{ secretOutputs: { a: "{{ '[a-z]' | strgen }}" } }, 'random value'],
    [{ outputs: { a: PASSWORD } }, 'secretOutputs'],
    [
      {
        objects: undefined,
        secretOutputs: {},
        override: SPEC.objects[0]!.manifest,
        outputs: { a: '{{ resources[0].state.data.a }}' },
      },
      'secretOutputs',
    ],
  ])('lint judges %j', (changes, message) => {
    const edited = JSON.parse(JSON.stringify(provider(changes)));
    const findings = lintProvider(edited, { provider: () => undefined }).filter(({ field }) => /utputs/.test(field));
    expect(findings.map((one) => one.message)).toEqual(message ? [expect.stringContaining(message)] : []);
  });

  it('render shows the plain ones, and fails on one that could never be rendered', async () => {
    const outputs = { ...SPEC.outputs, user: '{{ resource_claim.claimant }}', ip: '{{ objects.login.status.ip }}' };
    const { rendered, faults } = await renderFiles(read(provider({ outputs }), CLAIM), OPTIONS);
    expect([faults, rendered[0]!.notes]).toEqual([
      [],
      [
        expect.stringContaining('Output ip needs a field that only a cluster'),
        'Output name: login',
        'Output user: claimant',
        'Output password: ********',
      ],
    ]);
    const leaking = await renderFiles(read(provider({ outputs: { leak: PASSWORD } }), CLAIM), OPTIONS);
    expect(JSON.stringify(leaking.faults)).toContain('secretOutputs');
  });

  it('explain names the secret ones', async () => {
    const { text } = await explain(await claimed(), 'a');
    expect(text).toMatch(/Outputs +name="?login"?, password="?\*{8}"?\n *Secret +a-outputs/);
  });

  it('P69 plan sees no fault, and nothing left behind, in renaming an object', async () => {
    const { api } = (await claimed()).replica;
    const renamed = provider({
      objects: [{ ...SPEC.objects[0], name: 'account' }],
      outputs: { name: '{{ objects.account.metadata.name }}' },
      secretOutputs: { password: PASSWORD.replace('login', 'account') },
    });
    const plan = await compare(api, sortFiles(read(renamed), names.domain), OPTIONS);
    expect(plan).toMatchObject({ failing: [], leftBehind: [], created: [], notes: [] });
  });

  it('plan says which change and which would fail, without their values', async () => {
    const { api } = (await claimed()).replica;
    const plan = (changes: object) => compare(api, sortFiles(read(provider(changes)), names.domain), OPTIONS);
    expect((await plan({ outputs: { port: 80 }, secretOutputs: { password: `x${PASSWORD}` } })).notes).toEqual([
      'Claims of ResourceProvider p would lose the output name.',
      'Claims of ResourceProvider p would get a new value for the secret output password.',
      'Claims of ResourceProvider p would gain the output port.',
    ]);
    expect((await plan({ outputs: { name: '{{ objects.login.metadata.nmae }}' } })).failing).toMatchObject([
      { claim: 'team/a', message: expect.stringContaining('spec.outputs.name') },
    ]);
  });
});
