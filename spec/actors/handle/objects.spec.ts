import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { DOMAIN, MINUTE, THING, thingProvider, World } from '../../support/world.js';

const IN = 'namespace: "{{ objects.namespace.metadata.name }}"';
const DRAW = "{{ '[a-z0-9]{24}' | strgen }}";
// Listed in another order than they are needed in.
const PREVIEW = parse(`
parameters:
  - {name: branch, default: {value: main}, allowUpdate: true}
  - {name: size, default: {value: small}}
objects:
  - name: database
    manifest:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: database, ${IN}}
      spec: {login: "{{ objects.login.metadata.name }}", branch: "{{ branch }}", size: "{{ size }}"}
  - name: namespace
    manifest: {apiVersion: v1, kind: Namespace, metadata: {name: "preview-{{ guid }}"}}
  - name: login
    manifest:
      apiVersion: v1
      kind: Secret
      metadata: {name: login, ${IN}}
      stringData: {password: "{{ '[a-z0-9]{24}' | strgen }}"}
`);

const thing = (name: string, spec: object = {}, rest: object = {}) => ({
  name,
  manifest: { ...THING, metadata: { name: `${name}-{{ guid }}`, namespace: 'things' }, spec },
  ...rest,
});
const plus = (...objects: object[]) => ({ ...PREVIEW, objects: [...PREVIEW.objects, ...objects] });
const asking = (parameterValues: object = {}, name = 'preview') => ({ provider: { name, parameterValues } });

class Previews extends World {
  static async open(spec: object = PREVIEW, warm = 0) {
    const world = await new Previews().start();
    await world.create('provider', 'preview', spec);
    if (warm) await world.create('pool', 'previews', { minAvailable: warm, provider: { name: 'preview' } });
    await world.advance(1000);
    return world;
  }

  claim(values?: object, name = 'mine') {
    return this.create('claim', name, asking(values));
  }

  named(owner: any, name: string) {
    const reference = this.fresh(owner).status.resources.find((entry: any) => entry.name === name)?.reference;
    return reference && this.server.get(reference);
  }

  ready(object: any): string {
    const { status, reason, message } = this.condition(object, 'Ready');
    return status === 'True' ? 'Ready' : `${reason}: ${message}`;
  }

  edit(spec: object) {
    return this.patch(this.get('provider', 'preview'), { spec });
  }
}

const passwordOf = (secret: any) => Buffer.from(secret.data.password, 'base64').toString();

describe('a provider with objects', () => {
  it('P62 P64 makes them in the order of their references, and deletes them in reverse', async () => {
    const world = await Previews.open();
    const claim = await world.claim({ branch: 'fix-1' });
    expect(world.ready(claim)).toBe('Ready');
    expect(claim.status.resources.map(({ name }: any) => name)).toEqual(['namespace', 'login', 'database']);
    const [namespace, login, database] = [0, 1, 2].map((index) => world.objectOf(claim, index));
    expect(database.metadata.namespace).toBe(namespace.metadata.name);
    expect(database.spec).toEqual({ login: 'login', branch: 'fix-1', size: 'small' });
    expect(database.metadata.annotations[`${DOMAIN}/resource-provider-name`]).toBe('preview');

    await world.patch(database, { metadata: { finalizers: ['example.com/backup'] } });
    await world.delete(claim);
    expect(world.fresh(database).metadata.deletionTimestamp).toBeDefined();
    expect([namespace, login].map((one) => world.fresh(one).metadata.deletionTimestamp)).toEqual([
      undefined,
      undefined,
    ]);
    await world.patch(database, { metadata: { finalizers: null } });
    await world.advance(MINUTE);
    expect([namespace, login].map((one) => world.fresh(one))).toEqual([undefined, undefined]);
    expect(world.list('handle')).toEqual([]);
  });

  it('P64 P66 waits until what it names is ready, and says what is awaited', async () => {
    const world = await Previews.open({
      objects: [
        thing('app', { host: '{{ objects.db.status.host }}' }),
        thing('db', {}, { readyWhen: 'status.members > 0', failedWhen: "objects.db.status.phase == 'Broken'" }),
      ],
    });
    const claim = await world.claim();
    expect(world.ready(claim)).toBe("Provisioning: db does not meet its readyWhen yet: 'status.members' is undefined");
    expect(world.condition(claim, 'Degraded')).toBeUndefined();
    expect(world.named(claim, 'app')).toBeUndefined();
    await world.setPhase('Broken');
    expect(world.ready(claim)).toBe('ObjectFailed: db has failed: it meets its failedWhen');
    await world.patch(world.named(claim, 'db'), { status: { phase: 'Up', members: 1, host: 'db.example.com' } });
    expect(world.named(claim, 'app').spec).toEqual({ host: 'db.example.com' });
    expect(world.ready(claim)).toBe('Ready');
  });

  it('P66 takes a condition for false if it reads an undefined value through a var', async () => {
    const world = await Previews.open({
      vars: { members: '{{ status.members | int }}' },
      objects: [thing('db', {}, { readyWhen: 'members > 0' })],
    });
    const claim = await world.claim();
    expect(world.ready(claim)).toMatch(/^Provisioning: db .* 'status.members' is undefined, in the var 'members'/);
    await world.patch(world.named(claim, 'db'), { status: { members: 1 } });
    expect(world.ready(claim)).toBe('Ready');
  });

  it.each([
    ['directly', {}, '{{ resource_claim.namespace }}'],
    ['through a var', { vars: { team: '{{ resource_claim.namespace }}' } }, '{{ team }}'],
    [
      "through a parameter's default",
      { parameters: [{ name: 'team', default: { template: '{{ resource_claim.namespace }}' } }] },
      '{{ team }}',
    ],
  ])(
    'P64 holds back an object that mentions the claim %s, and counts the warm handle as ready',
    async (_, more, team) => {
      const objects = [
        thing('base'),
        thing('grant', { team }),
        thing('after', { to: '{{ objects.grant.spec.team }}' }),
      ];
      const world = await Previews.open({ ...more, objects }, 1);
      const [warm] = world.warm();
      expect(world.list(THING)).toHaveLength(1);
      expect(world.get('pool', 'previews').status.readyHandles).toBe(1);
      const claim = await world.claim();
      expect(world.handleOf(claim).metadata.name).toBe(warm.metadata.name);
      expect(world.named(claim, 'after').spec).toEqual({ to: 'team' });
      expect(world.ready(claim)).toBe('Ready');
    },
  );

  it('P65 gives a warm handle to a claim that differs only in values that may be updated', async () => {
    const parameters = [...PREVIEW.parameters, { name: 'zone' }];
    const world = await Previews.open({ ...plus(thing('x', { zone: "{{ zone | default('any') }}" })), parameters });
    const pool = { minAvailable: 2, ...asking({ zone: 'west' }) };
    await world.create('pool', 'previews', pool);
    await world.advance(1000);
    const isWarm = async (name: string, values: object) =>
      Boolean((await world.claim(values, name)).status.resourcePool);
    expect(await isWarm('a', { zone: 'west', size: 'large' })).toBe(false);
    expect(await isWarm('b', {})).toBe(false);
    expect(await isWarm('c', { zone: 'west', branch: 'fix-1' })).toBe(true);
    expect(world.named(world.get('claim', 'c'), 'database').spec.branch).toBe('fix-1');
  });

  it('P64 builds ahead what it can, if the pool leaves a required value to the claim', async () => {
    const parameters = [{ name: 'branch', required: true, allowUpdate: true }];
    const world = await Previews.open(
      { parameters, objects: [thing('app', { branch: '{{ branch }}' }), thing('db')] },
      1,
    );
    expect(world.list(THING)).toHaveLength(1);
    expect(world.get('pool', 'previews').status.readyHandles).toBe(1);
    const claim = await world.claim({ branch: 'fix-1' });
    expect(claim.status.resourcePool).toEqual({ name: 'previews' });
    expect([world.named(claim, 'app').spec.branch, world.ready(claim)]).toEqual(['fix-1', 'Ready']);
  });

  it("replaces warm handles when the pool's values change, and not when only an updatable one does", async () => {
    const world = await Previews.open(PREVIEW, 1);
    const pool = await world.patch(world.get('pool', 'previews'), {
      spec: { updateStrategy: { type: 'RollingReplace' } },
    });
    const after = async (values: object) => {
      await world.patch(pool, { spec: asking(values) });
      await world.advance(5 * MINUTE);
      return world.warm();
    };
    const [first] = await after({});
    expect((await after({ branch: 'next' })).map(({ metadata }) => metadata.name)).toEqual([first.metadata.name]);
    const replaced = await after({ size: 'large' });
    expect(replaced.map((handle) => world.named(handle, 'database').spec.size)).toEqual(['large']);
    expect(world.fresh(first)).toBeUndefined();
  });

  it('P67 never calls a claim ready before its values have arrived', async () => {
    const world = await Previews.open(PREVIEW, 1);
    const [warm] = world.warm();
    const database = world.named(warm, 'database');
    const seen = new Set<string>();
    world.server.observe(({ object }: any) => {
      if (object.kind !== 'ResourceClaim') return;
      const ready = object.status?.conditions?.find(({ type }: any) => type === 'Ready');
      if (ready?.status !== 'True' || ready.observedGeneration !== object.metadata.generation) return;
      seen.add(`${object.spec.provider.parameterValues.branch} has ${world.fresh(database).spec.branch}`);
    });
    const claim = await world.claim({ branch: 'fix-1' });
    await world.patch(claim, { spec: asking({ branch: 'fix-2' }) });
    expect([...seen]).toEqual(['fix-1 has fix-1', 'fix-2 has fix-2']);

    // Its controller has to see the value too.
    await world.patch(database, { status: { observedGeneration: world.fresh(database).metadata.generation } });
    await world.patch(claim, { spec: asking({ branch: 'fix-3' }) });
    expect(world.ready(claim)).toBe('Provisioning: database has a change that its controller has not seen yet');
  });

  it('P65 makes and deletes an object as the claim turns its when on and off, also on a warm handle', async () => {
    const parameters = [{ name: 'cache', default: { value: false }, allowUpdate: true }];
    const app = thing('app', { cache: "{{ objects.cache.metadata.name if objects.cache is defined else 'none' }}" });
    const world = await Previews.open({ parameters, objects: [thing('cache', {}, { when: 'cache' }), app] }, 1);
    expect(world.list(THING)).toHaveLength(1);
    const claim = await world.claim({ cache: true });
    expect(claim.status.resourcePool).toEqual({ name: 'previews' });
    const cache = world.named(claim, 'cache');
    expect(world.named(claim, 'app').spec.cache).toBe(cache.metadata.name);

    await world.patch(claim, { spec: asking({ cache: false }) });
    expect(world.fresh(cache)).toBeUndefined();
    expect(world.named(claim, 'app').spec.cache).toBe('none');
    expect(world.ready(claim)).toBe('Ready');

    await world.patch(world.get('pool', 'previews'), { spec: { minAvailable: 0 } });
    for (const handle of world.warm()) await world.delete(handle);
    await world.create('pool', 'cached', { minAvailable: 1, ...asking({ cache: true }) });
    await world.advance(1000);
    const warmCache = world.named(world.warm()[0], 'cache');
    const other = await world.claim({}, 'other');
    expect(other.status.resourcePool).toEqual({ name: 'cached' });
    expect([world.fresh(warmCache), world.ready(other)]).toEqual([undefined, 'Ready']);
  });

  it("P65 keeps an object that only the provider's edit has turned off or removed", async () => {
    const world = await Previews.open({ objects: [thing('a'), thing('b'), thing('c')] });
    const claim = await world.claim();
    await world.edit({ objects: [thing('a', {}, { when: 'false' }), thing('c')] });
    await world.advance(5 * MINUTE);
    expect(world.list(THING)).toHaveLength(3);
    expect(world.ready(claim)).toBe('Ready');
    await world.delete(claim);
    expect(world.list(THING)).toEqual([]);
  });

  it('P68 never changes a generated password', async () => {
    const world = await Previews.open(PREVIEW, 1);
    const login = world.named(world.warm()[0], 'login');
    expect(passwordOf(login)).toMatch(/^[a-z0-9]{24}$/);
    const claim = await world.claim({ branch: 'fix-1' });
    await world.restart();
    const renamed = JSON.parse(
      JSON.stringify(PREVIEW.objects).replace(/(objects\.|\{"name":")login(\.|","manifest)/g, '$1account$2'),
    );
    await world.edit({ objects: [thing('first'), ...renamed] });
    expect(passwordOf(world.named(claim, 'account'))).toBe(passwordOf(login));
    await world.edit({ objects: JSON.parse(JSON.stringify(renamed).replace('{24}', '{32}')) });
    expect(passwordOf(world.named(claim, 'account'))).toBe(passwordOf(login));
    expect(world.ready(claim)).toBe('Ready');

    const other = await world.claim({ size: 'large' }, 'other');
    expect(passwordOf(world.named(other, 'account'))).toHaveLength(32);
  });

  it('P68 draws nothing anew when names are edited', async () => {
    const spec = plus({
      name: 'app',
      manifest: parse(
        `{apiVersion: example.com/v1, kind: Thing, metadata: {name: app, ${IN}}, spec: {token: "${DRAW}"}}`,
      ),
    });
    const world = await Previews.open(spec);
    const [claim, other] = [await world.claim(), await world.claim({}, 'other')];
    const app = world.named(claim, 'app');
    expect(world.named(other, 'app').spec.token).not.toBe(app.spec.token);
    const text = JSON.stringify(spec.objects)
      .replace('"name":"namespace"', '"name":"space"')
      .replaceAll('objects.namespace', 'objects.space')
      .replace('"metadata":{"name":"app"', '"metadata":{"name":"site"');
    await world.edit({ objects: JSON.parse(text) });
    expect(world.fresh(app).spec).toEqual(app.spec);
    expect([world.ready(claim), world.condition(claim, 'UpToDate')]).toEqual(['Ready', undefined]);

    // The Namespace's old entry must not take it away before what is in it has gone.
    await world.patch(app, { metadata: { finalizers: ['example.com/backup'] } });
    const namespace = world.named(claim, 'space');
    await world.delete(claim);
    expect(world.fresh(namespace).metadata.deletionTimestamp).toBeUndefined();
    await world.patch(app, { metadata: { finalizers: null } });
    await world.advance(MINUTE);
    expect(world.fresh(namespace)).toBeUndefined();
  });

  describe.each([
    ['a Secret', { apiVersion: 'v1', kind: 'Secret' }, { stringData: { password: DRAW, url: `pg://${DRAW}@db` } }],
    ['another kind', THING, { spec: { env: [{ name: 'PASSWORD', value: DRAW }] } }],
  ])('P69 converted from a provider of %s', (_, kind, drawn) => {
    const head = { ...kind, metadata: { name: 'login-{{ guid }}', namespace: 'things' } };
    const manifest = { ...head, ...drawn };
    const contentOf = ({ data, spec }: any) => data ?? spec;

    it.each([
      ['override', { override: manifest, template: { enable: true } }],
      ['template.definition', { override: head, template: { enable: true, definition: drawn } }],
    ])('keeps what its %s drew, and keeps it hidden', async (_, older) => {
      const world = await Previews.open({ ...older, redactState: ['/data', '/spec'] });
      const claim = await world.claim();
      const object = world.objectOf(claim, 0);
      const seen = new Set<string>();
      world.server.observe(
        ({ object: one }: any) => one.kind === kind.kind && seen.add(JSON.stringify(contentOf(one))),
      );
      await world.edit({ override: null, template: null, redactState: null, objects: [{ name: 'login', manifest }] });
      await world.restart();
      await world.advance(5 * MINUTE);
      expect(world.named(claim, 'login').metadata.uid).toBe(object.metadata.uid);
      expect([world.ready(claim), world.condition(claim, 'UpToDate')]).toEqual(['Ready', undefined]);
      expect(contentOf(world.fresh(claim).status.resources[0].state)).toBeUndefined();

      await world.edit({ ...older, updatePolicy: 'Apply', objects: null });
      expect([...seen]).toEqual([JSON.stringify(contentOf(object))]);
    });
  });

  it('P69 keeps a renamed object at the end, if the provider now says so', async () => {
    const world = await Previews.open({ objects: [thing('a')] });
    const claim = await world.claim();
    await world.edit({ objects: [{ ...thing('a'), name: 'b' }], deletion: { policy: 'Keep' } });
    await world.delete(claim);
    expect([world.list(THING).length, world.list('handle').length]).toEqual([1, 0]);
  });

  it('says what to do about an object whose kind is edited', async () => {
    const world = await Previews.open({ objects: [thing('a')] });
    const claim = await world.claim();
    await world.edit({ objects: [{ name: 'a', manifest: { ...thing('a').manifest, kind: 'Other' } }] });
    expect(world.condition(claim, 'Degraded').message).toBe(
      'The object a cannot change from kind Thing to Other; give the new object another name in spec.objects',
    );
  });

  it.each([{ rollout: { type: 'NewOnly' } }, { paused: true }])(
    "P68 goes on hiding a copy of a Secret's data that an edit has yet to remove, under %j",
    async (holding) => {
      const version = (password: string) => plus(thing('holder', { password }));
      const world = await Previews.open(version('{{ objects.login.data.password | b64decode }}'));
      const claim = await world.claim();
      await world.edit(holding);
      await world.advance(1000);
      await world.edit(version('none'));
      await world.advance(5 * MINUTE);
      const password = passwordOf(world.named(claim, 'login'));
      expect(world.named(claim, 'holder').spec.password).toBe(password);
      expect(JSON.stringify(world.fresh(claim))).not.toContain(password);
    },
  );

  it("P68 keeps a Secret's data, and copies of it, out of the claim", async () => {
    const copy = thing('holder', { password: '{{ objects.login.data.password | b64decode }}' });
    const world = await Previews.open({
      ...plus(copy, thing('again', { of: '{{ objects.holder.spec.password }}' })),
      statusSummaryTemplate: { login: '{{ objects.login | to_json }}', first: '{{ resources[1].state | to_json }}' },
    });
    const claim = await world.claim();
    const login = world.named(claim, 'login');
    expect(world.named(claim, 'again').spec.of).toBe(passwordOf(login));
    expect(claim.status.summary.login).toContain('Secret');
    expect(claim.status.resources[2].state.spec.login).toBe('login');
    for (const text of [passwordOf(login), login.data.password]) expect(JSON.stringify(claim)).not.toContain(text);
  });

  it('P68 takes only parameters, and adopts nothing', async () => {
    const fixed = { name: 'fixed', manifest: { ...THING, metadata: { name: 'taken', namespace: 'things' } } };
    const world = await Previews.open({ objects: [fixed] });
    const taken = world.server.create({ ...fixed.manifest, spec: { mine: true } });
    const template = { ...THING, metadata: { name: 'extra', namespace: 'things' } };
    const reasons = [];
    for (const [index, spec] of [
      { resources: [{ provider: { name: 'preview' }, template }] },
      { resources: [{ provider: { name: 'preview/fixed' }, template }] },
      asking({}, 'preview/fixed'),
      asking(),
    ].entries())
      reasons.push(world.condition(await world.create('claim', `claim-${index}`, spec), 'Ready').reason);
    expect(reasons).toEqual(['InvalidTemplate', 'AccessDenied', 'AccessDenied', 'AdoptionRefused']);
    await world.delete(world.get('claim', 'claim-3'));
    expect(world.list(THING)).toEqual([taken]);
  });

  it('P62 links to a provider of one object, and is linked to by one', async () => {
    const templateVars = [{ name: 'disk', from: '/metadata/name' }];
    const link = { name: 'disk', waitFor: "linked_resource_state.status.phase | default('') == 'Ready'", templateVars };
    const world = await Previews.open({
      linkedResourceProviders: [link],
      objects: [thing('db', { disk: '{{ disk }}' })],
    });
    await world.create('provider', 'disk', thingProvider());
    const linkTo = (resourceName: string) => ({
      name: 'preview',
      resourceName,
      templateVars: [{ name: resourceName, from: '/objects/db/metadata/name' }],
    });
    const override = { ...THING, metadata: { name: 'site', namespace: 'things' }, spec: { db: '{{ main }}' } };
    await world.create('provider', 'site', {
      linkedResourceProviders: [linkTo('main')],
      template: { enable: true },
      override,
    });
    const claim = await world.create('claim', 'mine', asking({}, 'site'));
    expect(world.list(THING)).toHaveLength(1);
    await world.setPhase('Ready');
    expect(world.named(claim, 'main.db').spec.disk).toBe(world.named(claim, 'disk').metadata.name);
    expect(world.named(claim, 'site').spec.db).toBe(world.named(claim, 'main.db').metadata.name);
    expect(world.ready(claim)).toBe('Ready');
  });

  it('P58 stays on its revision under NewOnly, while warm handles follow', async () => {
    const version = (image: string) => ({ objects: [thing('app', { image })] });
    const world = await Previews.open({ ...version('one'), rollout: { type: 'NewOnly' } }, 1);
    const claim = await world.claim();
    await world.advance(1000);
    await world.edit(version('two'));
    await world.restart();
    expect([claim, world.warm()[0]].map((owner) => world.named(owner, 'app').spec.image)).toEqual(['one', 'two']);
  });

  it('P64 reports a circle on the provider and on a claim, and leaves running objects be', async () => {
    const world = await Previews.open({ objects: [thing('a'), thing('b')] });
    const running = await world.claim();
    const other = (name: string) => ({ other: `{{ objects.${name}.kind }}` });
    const provider = await world.edit({ objects: [thing('a', other('b')), thing('b', other('a'))] });
    for (const object of [provider, await world.claim({}, 'new')])
      expect(world.ready(object)).toMatch(/^LinkCycle: .* circle: a -> b -> a$/);
    expect(world.named(running, 'a')).toBeDefined();
  });
});
