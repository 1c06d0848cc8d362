// What ordinary pools and claims run into, on a real API server with a real operator process.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { describeCluster, untilRefused } from '../../support/control-plane/describe.js';
import { findProgram } from '../../support/control-plane/programs.js';
import { MAIN, Site } from '../../support/site.js';

const condition = (object: any, type: string) => object.status?.conditions?.find((one: any) => one.type === type);
const run = async (program: string, args: string[], env?: Record<string, string>) =>
  (await promisify(execFile)(program, args, { env })).stdout;

describeCluster('ordinary pools and claims', (cluster) => {
  let site: Site;

  beforeAll(async () => {
    site = await Site.create(cluster);
    await site.run();
  });

  afterAll(() => site.stop());

  const provide = (name: string, changes: object = {}) =>
    site.create('provider', name, {
      override: { ...site.thing, metadata: { name: `${name}-{{ guid }}`, namespace: site.team } },
      template: { enable: true },
      ...changes,
    });
  const holds = (pool: any, count: number) => site.until(pool, ({ status }) => status?.readyHandles === count);
  const ready = (claim: any) => site.until(claim, (it) => condition(it, 'Ready')?.status === 'True');

  /** The READY column of `kubectl get`. */
  async function column({ kind, metadata: { name, namespace } }: any): Promise<string> {
    const flags = ['--kubeconfig', cluster.kubeconfig, '--cache-dir', '', '-n', namespace];
    const table = await run((await findProgram('kubectl'))!, [...flags, 'get', `${kind}.${site.names.domain}`, name]);
    const [head, row] = table.split('\n');
    return row!.slice(head!.indexOf('READY')).split(' ')[0]!;
  }

  describe.concurrent('with the operator running', () => {
    it.each([
      ['unchecked', {}],
      ['granted', { resourceRequiresClaim: true, readinessCheck: 'true' }],
    ])('a pool with a part that is %s is ready for maxUnready, kubectl and status alike (H35)', async (name, part) => {
      await provide(`${name}-part`, part);
      await provide(name, { linkedResourceProviders: [{ name: `${name}-part` }], readinessCheck: 'true' });
      const pool = await site.create('pool', name, { provider: { name }, minAvailable: 3, maxUnready: 1 });
      expect((await holds(pool, 3)).status.resourceHandleCount).toEqual({ available: 3, ready: 0 });
      expect(await column(pool)).toBe('3');
      // It exits with 1 while another case has a pool that fails.
      const status = await run(process.execPath, [MAIN, 'status', '-o', 'json'], site.env).catch(
        ({ stdout }) => stdout,
      );
      expect(JSON.parse(status).pools).toContainEqual(expect.objectContaining({ name, ready: 3, state: 'filled' }));
    });

    it('a claim with an unchecked part gets its provisioning time back (C37)', async () => {
      await provide('slow-part');
      await provide('slow', {
        linkedResourceProviders: [{ name: 'slow-part' }],
        readinessCheck: 'status is defined',
        lifespan: { default: '15m' },
      });
      const claim = await site.create('claim', 'slow', { provider: { name: 'slow' } });
      const { status } = await site.until(
        claim,
        ({ status }) => status?.resources?.[1]?.state && Date.now() > Date.parse(status.lifespan.start) + 1000,
      );
      await site.patch(status.resources[1].state, { status: { up: true } });
      const given = await site.until(claim, (it) => it.status.lifespan.end > status.lifespan.end);
      expect(Date.parse(given.status.lifespan.end) - Date.parse(given.status.lifespan.firstReady)).toBe(900_000);
      expect([given.status.ready, await column(claim)]).toEqual([undefined, 'True']);
    });

    /** The pool's oldest member is spoilt, and two sound ones follow it. */
    async function passOver(name: string, spec: object, spoil: (handle: string) => Promise<unknown>, cause: string) {
      await provide(name);
      const pool = await site.create('pool', name, { provider: { name }, minAvailable: 1, ...spec });
      const [bad] = (await holds(pool, 1)).status.resourceHandles;
      await spoil(bad.name);
      await sleep(1000);
      await site.patch(pool, { spec: { minAvailable: 3, lifespan: null } });
      await holds(pool, 3);
      for (const suffix of ['a', 'b']) {
        const claim = await ready(await site.create('claim', `${name}-${suffix}`, { provider: { name } }));
        expect(claim.status.resourcePool.name).toBe(name);
        expect(claim.status.resourceHandle.name).not.toBe(bad.name);
      }
      const told = await site.until(pool, (it) => condition(it, 'Degraded') && it.status.readyHandles === 2);
      expect(condition(told, 'Degraded')).toMatchObject({
        reason: 'Unbindable',
        message: expect.stringMatching(`${bad.name}.*${cause}`),
      });
    }

    /** Refuses binds of which `condition` holds, and waits until a bind of that handle to `claim` is refused. */
    async function forbid(name: string, condition: string, handle: string, claim: string) {
      const apiVersion = 'admissionregistration.k8s.io/v1';
      const metadata = { name: `${name}.${site.names.domain}` };
      const rule = {
        apiGroups: [site.names.domain],
        apiVersions: ['*'],
        operations: ['UPDATE'],
        resources: ['resourcehandles'],
      };
      const validations = [{ expression: `!(has(object.spec.resourceClaim) && ${condition})` }];
      await cluster.apply([
        {
          apiVersion,
          kind: 'ValidatingAdmissionPolicy',
          metadata,
          spec: { matchConstraints: { resourceRules: [rule] }, validations },
        },
        {
          apiVersion,
          kind: 'ValidatingAdmissionPolicyBinding',
          metadata,
          spec: { policyName: metadata.name, validationActions: ['Deny'] },
        },
      ]);
      const spec = { resourceClaim: site.names.reference('claim', claim, site.team) };
      const bind = () => cluster.api.patch(site.names.reference('handle', handle), { spec }, { dryRun: true });
      await untilRefused(() => bind(), metadata.name);
    }

    it('a member with a lifespan that is not valid is passed over and reported (H37)', () =>
      passOver('desk', { lifespan: { default: 'four hours' } }, async () => {}, 'four hours'));

    it('a member that a policy keeps from being bound is passed over and reported (H37)', () =>
      passOver(
        'seat',
        {},
        (handle) => forbid('seat', `object.metadata.name == '${handle}'`, handle, 'any'),
        'refused',
      ));

    it('a claim that a policy refuses shows that, and no member is blamed (H37)', async () => {
      await provide('bench');
      const pool = await site.create('pool', 'bench', { provider: { name: 'bench' }, minAvailable: 2 });
      const members = (await holds(pool, 2)).status.resourceHandles.map(({ name }: any) => name);
      await forbid('bench', "object.spec.resourceClaim.name == 'banned'", members[0], 'banned');
      const banned = await site.create('claim', 'banned', { provider: { name: 'bench' } });
      await site.until(banned, (it) => condition(it, 'Bound')?.reason === 'Invalid');
      await site.delete(banned);
      await site.untilGone(banned);
      for (const name of members) {
        const handle = await cluster.api.get(site.names.reference('handle', name));
        expect(condition(handle, 'Degraded')).toBeUndefined();
      }
      const welcome = await ready(await site.create('claim', 'welcome', { provider: { name: 'bench' } }));
      expect(members).toContain(welcome.status.resourceHandle.name);
    });

    it('a claim that starts later shows its invalid parameters at once (C2)', async () => {
      await provide('room', { parameters: [{ name: 'size', validation: { openAPIV3Schema: { enum: ['large'] } } }] });
      const claim = await site.create('claim', 'booked', {
        provider: { name: 'room', parameterValues: { size: 'lrage' } },
        lifespan: { start: '2099-01-01T09:00:00Z' },
      });
      await site.until(claim, (it) => condition(it, 'Bound')?.reason === 'InvalidParameters');
      await site.patch(claim, { spec: { provider: { parameterValues: { size: 'large' } } } });
      const mended = await site.until(claim, (it) => condition(it, 'Bound').reason === 'NotStarted');
      expect(mended.status.provider).toBeUndefined();
    });

    it('a summary waits for its field, and nothing is failing meanwhile (P44)', async () => {
      await provide('agent', { statusSummaryTemplate: { ip: '{{ resources[0].state.status.podIP }}' } });
      const pool = await site.create('pool', 'agent', { provider: { name: 'agent' }, minAvailable: 1 });
      expect(condition(await holds(pool, 1), 'Degraded')).toBeUndefined();
      const claim = await ready(await site.create('claim', 'agent', { provider: { name: 'agent' } }));
      expect(condition(claim, 'Degraded')).toBeUndefined();
      await site.patch(claim.status.resources[0].state, { status: { podIP: '10.0.0.7' } });
      await site.until(claim, ({ status }) => status.summary?.ip === '10.0.0.7');
    });
  });
});
