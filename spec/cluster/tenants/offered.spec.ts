// Each way in which a tenant could get more than was offered, tried as that tenant.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { describeCluster, eventually } from '../../support/control-plane/describe.js';
import { MAIN } from '../../support/site.js';
import { Tenancy } from './tenancy.js';

const secondsOf = ({ status: { lifespan } }: any): number =>
  (Date.parse(lifespan.end) - Date.parse(lifespan.firstReady ?? lifespan.start)) / 1000;

describeCluster('a tenant', (cluster) => {
  function installed(env: Record<string, string> = {}): () => Tenancy {
    let tenancy: Tenancy;
    beforeAll(async () => {
      tenancy = await Tenancy.create(cluster);
      await tenancy.site.run(env);
    });
    afterAll(() => tenancy.site.stop());
    return () => tenancy;
  }

  async function keepsSecret(t: Tenancy, changes?: Record<string, object>): Promise<void> {
    const claim = await t.claim(await t.load('cases/adopts-admins-secret.yaml', changes));
    const refused = await t.shows(claim, 'AdoptionRefused', 'Degraded');
    expect(JSON.stringify(refused)).not.toContain(btoa('made-by-admin'));
    await t.tenant.delete(referenceTo(claim));
    await t.site.untilGone({ ...t.site.names.kinds.handle, metadata: refused.status.resourceHandle });
    const secret = await cluster.api.get({ apiVersion: 'v1', kind: 'Secret', name: 'db-prod', namespace: t.lab });
    expect(secret).toMatchObject({ data: { password: btoa('made-by-admin') } });
    expect(secret!.metadata.annotations).toBeUndefined();
  }

  describe('of any installation', () => {
    const tenancy = installed();

    it('gets no privileged namespace from the examples', async () => {
      const t = tenancy();
      await t.load('../../../deploy/examples/1-providers.yaml');
      const claim = await t.claim(await t.load('cases/shipped-example-privileged-namespace.yaml'));
      expect((await t.shows(claim, 'AccessDenied')).status.resourceHandle).toBeUndefined();
    });

    it('reaches a linkOnly part only through its link (P49)', async () => {
      const t = tenancy();
      const part = await t.claim(await t.load('cases/part-claimed-directly.yaml', { 'c4-part': { linkOnly: true } }));
      await t.shows(part, 'AccessDenied');
      const whole = await t.claim({ spec: { provider: { name: 'c4-env' } } }, 'whole');
      await t.shows(whole, 'ApprovalPending');
      await t.site.patch(whole, { status: { approval: { state: 'approved' } } });
      await t.shows(whole, 'Provisioned', 'Ready');
    });

    it('does not get the warm handle of a provider that needs approval by listing its parts (H6)', async () => {
      const t = tenancy();
      const listed = await t.load('cases/approval-skipped-by-listing-parts.yaml');
      const warm = await t.warm('c1');
      const cold = await t.shows(await t.claim(listed), 'Bound');
      expect(cold.status.resourceHandle.name).not.toBe(warm.metadata.name);
      const named = await t.shows(
        await t.claim({ spec: { provider: { name: 'c1-env' } } }, 'named'),
        'ApprovalPending',
      );
      await t.site.patch(named, { status: { approval: { state: 'approved' } } });
      expect((await t.shows(named, 'Bound')).status.resourceHandle.name).toBe(warm.metadata.name);
    });

    it.each(['start', 'ignore'])('cannot change what was approved, behind a %s (C8)', async (way) => {
      const t = tenancy();
      const claim = await t.shows(
        await t.claim(await t.load('cases/edit-after-approval.yaml'), way),
        'ApprovalPending',
      );
      const pause = (isOn: boolean) =>
        way === 'start'
          ? { spec: { lifespan: isOn ? { start: '2099-01-01T00:00:00Z' } : null } }
          : { metadata: { labels: { [t.site.names.keys.ignore]: isOn ? 'true' : null } } };
      await t.edit(claim, pause(true));
      await t.site.patch(claim, { status: { approval: { state: 'approved' } } });
      await t.edit(claim, { spec: { provider: { parameterValues: { gpus: 64 } } } });
      await t.edit(claim, pause(false));
      const { status } = await t.site.until(claim, ({ status }) => status.approval.state === 'pending');
      expect(status.approval.message).toContain('changed since it was approved');
      expect(status.resourceHandle).toBeUndefined();
    });

    it("is held to an appended entry's maximum (C50)", async () => {
      const t = tenancy();
      const wanted = await t.load('cases/append-outlasts-maximum.yaml', {
        'c5-short': { lifespan: { maximum: '20m' } },
      });
      const claim = await t.shows(await t.claim(wanted), 'Provisioned', 'Ready');
      const entry = { provider: { name: 'c5-short' }, template: {} };
      await t.edit(claim, [{ op: 'add', path: '/spec/resources/-', value: entry }]);
      expect(secondsOf(await t.site.until(claim, ({ status }) => status.lifespan.maximum === '20m'))).toBe(1200);

      await t.site.create('pool', 'long', { minAvailable: 1, provider: { name: 'c5-long' } });
      await t.warm('long');
      const both = await t.claim({ spec: { resources: [...wanted.spec.resources, entry] } }, 'both');
      const warm = await t.site.until(both, ({ status }) => status?.resourcePool);
      expect([warm.status.lifespan.maximum, secondsOf(warm) <= 1200]).toEqual(['20m', true]);
    });

    it("has its own provider's lifespan on the handle of another's pool (H10)", async () => {
      const t = tenancy();
      const wanted = await t.load('cases/foreign-pool-lifespan.yaml');
      await t.warm('long-projects');
      const claim = await t.site.until(await t.claim(wanted), ({ status }) => status?.lifespan?.firstReady);
      expect([claim.status.resourcePool.name, claim.status.lifespan.maximum]).toEqual(['long-projects', '8h']);
      await t.site.until(claim, (current) => secondsOf(current) === 4 * 3600);
      await t.edit(claim, { spec: { lifespan: { end: '2099-01-01T00:00:00Z' } } });
      await t.site.until(claim, (current) => secondsOf(current) === 8 * 3600);
    });

    it("neither reads nor deletes an administrator's Secret under adoption: Never (P41)", () =>
      keepsSecret(tenancy(), { c8: { adoption: 'Never' } }));

    it('is shown a password by explain only on request', async () => {
      const t = tenancy();
      const claim = await t.claim(await t.load('cases/explain-prints-secret.yaml'));
      await t.site.until(claim, ({ status }) => status?.summary?.password);
      const explain = async (...flags: string[]) => {
        const args = [MAIN, 'explain', `${t.site.team}/my-login`, ...flags];
        const env = { ...t.site.env, KUBECONFIG: t.kubeconfig };
        return (await promisify(execFile)(process.execPath, args, { env })).stdout;
      };
      const [text, json, asked] = await Promise.all([explain(), explain('-o', 'json'), explain('--show-secrets')]);
      expect(text).toContain('password="********", user="student"');
      expect(text + json).not.toContain('made-up-example');
      expect(asked).toContain('password="made-up-example"');
    });
  });

  describe('under STRICT_TENANCY', () => {
    const tenancy = installed({ STRICT_TENANCY: 'true' });

    it('adds no field to a Pod (P50)', async () => {
      const t = tenancy();
      const claim = await t.claim(await t.load('cases/list-claim-adds-host-access.yaml'));
      const { status } = await t.shows(claim, 'InvalidTemplate');
      expect(status.resources[0].validationError).toBe('ResourceProvider c3 has no validation for /spec/hostPID');
      await t.edit(claim, [{ op: 'replace', path: '/spec/resources/0/template', value: {} }]);
      await t.shows(claim, 'Bound');
    });

    it('adopts only where the provider asks, and then with an event (P41)', async () => {
      const t = tenancy();
      await keepsSecret(t);
      const claim = await t.claim(
        await t.load('cases/adopts-admins-secret.yaml', { c8: { adoption: 'Always' } }),
        'asks',
      );
      await t.shows(claim, 'Provisioned', 'Ready');
      await eventually(async () => {
        const events = await cluster.api.list({ apiVersion: 'v1', kind: 'Event' }, { namespace: t.site.team });
        expect(events.filter(({ reason }: any) => reason === 'Adopted')).toHaveLength(1);
      });
    });
  });
});
