// The console in a real browser. The operator and the tenant have only the rights that the chart gives them.
// With SCREENSHOTS=FOLDER it also saves a picture of each screen: light, dark, and at a phone's width.
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { command as catalogue } from '../../../bootstrap/commands/catalogue.js';
import { Names } from '../../../protocols/api/names.js';
import { runCommand } from '../../bootstrap/commands/run-command.js';
import { CHROMIUM, launch, openPage } from '../../support/browser.js';
import { startConsole, type RunningConsole } from '../../support/console.js';
import { render } from '../../support/chart/helm.js';
import { describeCluster, describeMissing, eventually, uniqueName } from '../../support/control-plane/describe.js';
import { startProxy, type Proxy } from '../../support/control-plane/proxy.js';
import { crdsFor, OperatorProcess } from '../../support/site.js';

const RBAC = 'rbac.authorization.k8s.io';
const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>';

const button = (scope, name: string) => scope.getByRole('button', { name, exact: true });
const link = (scope, name: string) => scope.getByRole('link', { name, exact: true });
const sees = (scope, text: string | RegExp) => scope.getByText(text).first().waitFor();
const visit = (page: Page, path: string) => page.goto(new URL(path, page.url()).href);
const tabsOf = (page: Page) => page.getByRole('navigation', { name: 'Screens' }).getByRole('link').allInnerTexts();

/** Presses a button, and then the one of the same name in the dialog that it opens. */
async function confirm(page: Page, scope, name: string, answers: Record<string, string> = {}) {
  await button(scope, name).click();
  const dialog = page.getByRole('dialog');
  for (const [label, text] of Object.entries(answers)) await dialog.getByLabel(label).fill(text);
  await button(dialog, name).click();
}

/** Each screen has to fit a phone. */
async function look(page: Page, name: string) {
  const { SCREENSHOTS: folder } = process.env;
  const save = async (suffix: string) =>
    folder && page.screenshot({ path: join(folder, `${name}${suffix}.png`), fullPage: true });
  const size = page.viewportSize()!;
  await save('');
  await page.emulateMedia({ colorScheme: 'dark' });
  await save('-dark');
  await page.setViewportSize({ width: 360, height: 740 });
  await page.emulateMedia({ colorScheme: 'light' });
  await page.waitForFunction(() => document.documentElement.scrollWidth <= 360);
  await save('-phone');
  await page.setViewportSize(size);
}

if (!CHROMIUM) describeMissing('the console', 'chromium was not found: install it (apt-get install chromium).');
else
  describeCluster('the console', (cluster) => {
    const release = uniqueName('pools');
    const names = new Names(release, `${release}.gpte.redhat.com`);
    const faults: string[] = [];
    const consoles: RunningConsole[] = [];
    let team: string, lab: string, tenantKubeconfig: string;
    let operator: OperatorProcess, proxy: Proxy, browser: Browser, tenant: Page, admin: Page;

    const stored = (kind, name: string) =>
      cluster.api.get<any>(names.reference(kind, name, kind === 'pool' ? release : team));
    const claim = (name: string, provider: string, parameterValues = {}, more = {}) =>
      cluster.api.create<any>({
        ...names.kinds.claim,
        metadata: { name, namespace: team },
        spec: { provider: { name: provider, parameterValues }, ...more },
      });
    const bind = (user: string, kind: string, name: string) => ({
      apiVersion: `${RBAC}/v1`,
      kind: 'RoleBinding',
      metadata: { name: uniqueName(user) },
      roleRef: { apiGroup: RBAC, kind, name },
      subjects: [{ apiGroup: RBAC, kind: 'User', name: user }],
    });
    async function start(KUBECONFIG: string, ...flags: string[]) {
      consoles.push(await startConsole({ KUBECONFIG, OPERATOR_DOMAIN: names.domain }, ...flags));
      return consoles.at(-1)!;
    }

    beforeAll(async () => {
      const launching = launch();
      [team, lab] = await Promise.all([cluster.namespace('team'), cluster.namespace('lab')]);
      const rbac = { outputSecrets: true, managedKinds: [{ apiGroups: [''], resources: ['configmaps'] }] };
      const chart = await render({ nameOverride: release, rbac });
      await cluster.apply([
        ...crdsFor(names.domain),
        ...chart.objects.filter(({ kind }) => /Namespace|Role|Policy/.test(kind)),
      ]);
      const text = readFileSync(new URL('catalogue.yaml', import.meta.url), 'utf8').replaceAll('LAB', lab);
      await cluster.apply(
        parseAllDocuments(text).map((one) => ({ ...names.kinds.provider, ...one.toJS() })),
        release,
      );
      const secrets = {
        apiVersion: `${RBAC}/v1`,
        kind: 'Role',
        metadata: { name: 'secrets' },
        rules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['get'] }],
      };
      await cluster.apply(
        [
          secrets,
          bind('tenant', 'ClusterRole', `${release}-tenant`),
          bind('tenant', 'Role', 'secrets'),
          bind('onlooker', 'ClusterRole', `${release}-aggregate-to-edit`),
        ],
        team,
      );
      const KUBECONFIG = cluster.kubeconfigFor(`system:serviceaccount:${release}:${release}`);
      operator = new OperatorProcess({ KUBECONFIG, OPERATOR_NAMESPACE: release, OPERATOR_DOMAIN: names.domain });
      proxy = await startProxy(cluster.address.url);
      tenantKubeconfig = cluster.kubeconfigFor('tenant', proxy.url);
      const started = await Promise.all([start(tenantKubeconfig, '-n', team), start(cluster.kubeconfig)]);
      browser = await launching;
      [tenant, admin] = await Promise.all(started.map(({ address }) => openPage(browser, address, faults)));
      await operator.ready();
    });
    afterEach(() => expect(faults.splice(0)).toEqual([]));
    afterAll(async () => {
      await Promise.all([browser?.close(), operator?.stop('SIGKILL'), ...consoles.map((one) => one.stop())]);
      proxy?.close();
    });

    it('opens on the catalogue, which a tenant reads without any right on providers', async () => {
      await sees(tenant.getByRole('article', { name: 'PostgreSQL database' }), '3 warm');
      await sees(tenant.getByRole('article', { name: 'Workshop lab' }), '2 warm');
      expect(tenant.url()).toMatch(/:\d+\/catalogue$/);
      expect(await tenant.getByRole('article').count()).toBe(3);
      expect(await tabsOf(tenant)).toEqual(['Catalogue', 'Claims']);
      expect(await tabsOf(admin)).toEqual(['Catalogue', 'Claims', 'Pools', 'Approvals']);
      await look(tenant, 'catalogue');

      const print = (...flags) =>
        runCommand(catalogue, '--kubeconfig', tenantKubeconfig, '--domain', names.domain, ...flags);
      expect((await print()).stdout).toMatch(
        /database {2}PostgreSQL database[^]*3 warm[^]*-p size +small \| large, default small/,
      );
      const { stdout } = await print('-o', 'json');
      expect(JSON.parse(stdout).entries.map(({ name }) => name)).toEqual(['database', 'gpu', 'lab']);
      expect(stdout).not.toMatch(/never-published|production|\{\{/);

      await link(tenant, 'Claims').click();
      await sees(tenant, `There are no claims in ${team}`);
      await look(tenant, 'empty');
    });

    it('makes a claim from the form, after saying what is wrong with it', async () => {
      await visit(tenant, '/catalogue/database');
      await tenant.getByLabel('Name').fill('orders');
      await tenant.getByLabel('Purpose').fill('x'.repeat(61));
      await button(tenant, 'Claim').click();
      await sees(tenant, /is too long/);
      await tenant.getByLabel('Purpose').fill('production');
      await tenant.getByText(/is too long/).waitFor({ state: 'detached' });
      await button(tenant, 'Claim').click();
      await sees(tenant.getByRole('alert'), /failed check: production is not allowed/);
      await eventually(async () => !(await stored('claim', 'orders')));

      await tenant.getByLabel('Purpose').fill(MARKUP);
      await tenant.getByLabel('Connections').fill('25');
      await tenant.getByLabel('Nightly backups').check();
      await button(tenant, 'Add').click();
      await tenant.locator('#root_extensions_0').fill('postgis');
      await tenant.getByLabel('Settings').fill('{"work_mem": 64}');
      await look(tenant, 'order');
      await tenant.getByLabel('Name').press('Enter');
      await tenant.waitForURL(`**/claims/${team}/orders`);
      expect((await stored('claim', 'orders')).spec.provider.parameterValues).toEqual({
        size: 'small',
        purpose: MARKUP,
        connections: 25,
        backups: true,
        extensions: ['postgis'],
        settings: { work_mem: 64 },
      });
    });

    it('shows outputs as text, and a secret one only when it is asked for', async () => {
      const outputs = tenant.getByRole('region', { name: 'Outputs' });
      await sees(outputs, MARKUP);
      expect(await tenant.locator('main :is(img, b)').count()).toBe(0);
      const password = (await stored('claim', 'orders')).status.outputs.host.replace(
        /^db-(.*)\.example\.com$/,
        'pw-$1',
      );
      await button(tenant, 'Copy password').click();
      await sees(tenant, 'Copied password.');
      expect(await tenant.evaluate(() => navigator.clipboard.readText())).toBe(password);
      expect(await tenant.content()).not.toContain(password);
      await button(tenant, 'Reveal password').click();
      await sees(outputs, password);
    });

    it('changes the parameters that allow it, and extends as far as is allowed, by keyboard', async () => {
      await button(tenant, 'Change').press('Enter');
      const dialog = tenant.getByRole('dialog');
      await dialog.waitFor();
      expect(await dialog.locator('label').allInnerTexts()).toEqual(['Purpose']);
      await tenant.keyboard.press('Control+A');
      await tenant.keyboard.type('load test\n');
      await sees(tenant.getByRole('region', { name: 'Outputs' }), 'load test');
      await look(tenant, 'claim');

      await button(tenant, 'Extend').press('Enter');
      await dialog.getByLabel('Extend by').fill('soon');
      await tenant.keyboard.press('Enter');
      await sees(dialog, /must be a duration/);
      await look(tenant, 'extend');
      await dialog.getByLabel('Extend by').fill('1d');
      await tenant.keyboard.press('Enter');
      await sees(tenant, /the latest that is allowed/);
      await sees(tenant.getByRole('region', { name: 'About' }), /^(5h 5\dm|6h)$/);
      expect(await tenant.locator(':focus').innerText()).toBe('Extend');
    });

    it('books a set, and says in plain words why a claim waits', async () => {
      await visit(tenant, '/catalogue/lab?book=set');
      await tenant.getByLabel('Name').fill('course');
      await tenant.getByLabel('Seats').fill('2');
      await look(tenant, 'book');
      await button(tenant, 'Book').click();
      await sees(tenant, '2 of 2 seats ready');
      await claim('latecomer', 'lab', {}, { pools: ['labs'] });
      await claim('mistyped', 'databse');
      await claim('training', 'gpu', { project: MARKUP });
      await claim('rendering', 'gpu', { project: 'Launch film' });
      await link(tenant, 'Claims').click();
      await sees(
        tenant.getByRole('row', { name: 'latecomer' }),
        'All environments are in use: number 1 of 1 in the queue',
      );
      await sees(tenant.getByRole('row', { name: 'mistyped' }), 'What it asks for is not on offer');
      await sees(tenant.getByRole('row', { name: 'rendering' }), 'Someone has to approve it');
      await look(tenant, 'claims');
      await visit(tenant, '/claims?state=waiting&search=late');
      await link(tenant, 'latecomer').waitFor();
      expect(await tenant.locator('tbody tr').count()).toBe(1);
    });

    it('lets an administrator approve and reject, and a tenant not even by hand', async () => {
      const { metadata } = await stored('claim', 'training');
      const decision = (generation) => JSON.stringify({ state: 'approved', claims: [{ ...metadata, generation }] });
      const send = (page: Page, body: string) =>
        page.evaluate(async (body) => {
          const headers = { Authorization: `Bearer ${localStorage.token}` };
          return (await (await fetch('/api/actions/decide', { method: 'POST', headers, body })).json()).message;
        }, body);
      expect(await send(tenant, decision(metadata.generation))).toMatch(
        /cannot patch resource "resourceclaims\/status"/,
      );
      expect(await send(admin, decision(metadata.generation - 1))).toMatch(/has changed since it was shown/);

      await admin.getByRole('link', { name: /^Approvals/ }).click();
      const training = admin.getByRole('article', { name: 'training' });
      await sees(training, MARKUP);
      await button(training, 'Approve').waitFor();
      await look(admin, 'approvals');
      await confirm(admin, training, 'Reject', { Reason: 'No budget this month' });
      await button(admin.getByRole('article', { name: 'rendering' }), 'Approve').click();
      await sees(admin, 'Nothing is waiting for approval');
      await visit(tenant, `/claims/${team}/training`);
      await sees(tenant, /No budget this month/);
      await look(tenant, 'rejected');
      await eventually(async () => (await stored('claim', 'rendering')).status.ready === true);
    });

    it('lets a booking be approved ahead of its start, and masks its secrets', async () => {
      const template = { spec: { provider: { name: 'gpu', parameterValues: { project: 'https://me:hunter2@git' } } } };
      const spec = { count: 2, template, start: '2099-04-09T09:00:00Z' };
      await cluster.api.create<any>({ ...names.kinds.claimSet, metadata: { name: 'later', namespace: team }, spec });
      await visit(tenant, `/claims/${team}/later-0`);
      await sees(tenant, 'Someone has to approve it before its start');
      const seats = admin.getByRole('article', { name: '2 seats of later' });
      await button(seats, 'Reveal project').waitFor();
      expect(await seats.innerText()).not.toContain('hunter2');
      await button(seats, 'Approve').click();
      await sees(admin, 'Nothing is waiting for approval');
      await sees(tenant, 'Its start is still to come');
      await eventually(async () => (await stored('claim', 'later-1')).status.kopf.approvalRequest.approved === true);
    });

    it('plots the pools, and resizes, pauses and resumes them', async () => {
      await claim('reports', 'database', { size: 'large' });
      await admin.getByRole('link', { name: /^Pools/ }).click();
      const [databases, labs] = ['databases', 'labs'].map((name) => admin.getByRole('row', { name }));
      await sees(databases, '50%');
      await sees(labs.locator('[data-label=Queue]'), '1');
      await confirm(admin, databases, 'Resize', { 'Keep warm': '21' });
      await sees(admin.getByRole('dialog'), 'The cluster refused it: minAvailable is above maxAvailable');
      await admin.keyboard.press('Escape');
      await confirm(admin, databases, 'Resize', { 'Keep warm': '5' });
      await sees(databases, '5 of 5');
      await sees(admin.getByRole('region', { name: 'Level' }), /^5$/);
      await sees(admin.getByRole('region', { name: 'Hit rate' }), '75%');
      await look(admin, 'pools');
      await confirm(admin, databases, 'Pause');
      await eventually(async () => (await stored('pool', 'databases')).spec.paused === true);
      await confirm(admin, databases, 'Resume');
      await eventually(async () => (await stored('pool', 'databases')).spec.paused === undefined);
    });

    it('releases only after confirming, and shows a deletion that is stuck', async () => {
      const { reference } = (await stored('claim', 'orders')).status.resources[0];
      await cluster.api.patch(reference, { metadata: { finalizers: ['example.com/backup'] } });
      await visit(tenant, `/claims/${team}/orders`);
      await button(tenant, 'Release').press('Enter');
      await tenant.getByRole('dialog').waitFor();
      await tenant.keyboard.press('Enter');
      await tenant.getByRole('dialog').waitFor({ state: 'detached' });
      expect((await stored('claim', 'orders')).metadata.deletionTimestamp).toBeUndefined();
      await confirm(tenant, tenant, 'Release');
      await sees(tenant, 'Released orders.');
      await confirm(tenant, tenant.getByRole('region', { name: 'Set course' }), 'Release');
      await eventually(async () => !(await stored('claimSet', 'course')));
      await sees(admin.getByRole('region', { name: 'Stuck deletions' }), /example\.com\/backup/);
    });

    it('shows a tripped brake', async () => {
      await operator.stop('SIGKILL');
      const held = { metadata: { annotations: { [names.keys.brake]: 'held' } } };
      await cluster.api.patch(names.reference('claim', 'reports', team), held);
      await sees(admin.getByRole('region', { name: 'Brake' }), `${team}/reports`);
      await look(admin, 'alarms');
    });

    it('offers nothing to someone who may only look', async () => {
      const page = await openPage(
        browser,
        (await start(cluster.kubeconfigFor('onlooker'), '-n', team)).address,
        faults,
      );
      await visit(page, '/catalogue/database');
      await sees(page, `You may not make claims in ${team}`);
      expect(await button(page, 'Claim').count()).toBe(0);
      await link(page, 'Claims').click();
      await link(page, 'reports').click();
      await sees(page, 'You may not read Secrets');
      const offered = await page.getByRole('main').getByRole('button').allInnerTexts();
      expect([...new Set(offered)]).toEqual(['Copy']);
      await page.close();
    });

    it('answers no other host or origin, and nobody without the token', async () => {
      const { port, host, hash } = new URL(consoles[0]!.address);
      const authorization = `Bearer ${hash.replace('#token=', '')}`;
      const answer = (path: string, headers: Record<string, string>, body?: string) =>
        new Promise<any>((resolve, reject) =>
          request({ host: '127.0.0.1', port, path, headers, method: body ? 'POST' : 'GET', agent: false }, (response) =>
            resolve(response.resume()),
          )
            .on('error', reject)
            .end(body),
        );
      const status = async (...args: Parameters<typeof answer>) => (await answer(...args)).statusCode;
      expect(await status('/api/update', { authorization, origin: `http://${host}` })).toBe(200);
      expect(await status('/api/update', {})).toBe(401);
      expect(await status('/api/update', { authorization: 'Bearer guess' })).toBe(401);
      expect(await status('/api/actions/release', {}, '{}')).toBe(401);
      expect(await status('/api/update', { authorization, host: `rebound.example:${port}` })).toBe(403);
      expect(await status('/', { host: `rebound.example:${port}` })).toBe(403);
      for (const origin of ['http://other.example', 'http://127.0.0.1:1', 'null'])
        expect(await status('/api/actions/release', { authorization, origin }, '{}')).toBe(403);
      for (const body of ['{', '[]', '{}', JSON.stringify({ name: 'x'.repeat(300_000) })])
        expect(await status('/api/actions/release', { authorization }, body)).toBe(400);
      expect((await answer('/../server.js', {})).headers['content-type']).not.toContain('javascript');
      expect((await answer('/', {})).headers['content-security-policy']).toMatch(
        /^default-src 'none'; script-src 'self';/,
      );
    });

    it('shows a lost connection and recovers, from the cluster and from a restart of the console', async () => {
      await visit(tenant, '/claims?search=meanwhile');
      await sees(tenant, 'No claim matches');
      proxy.refuse();
      await sees(tenant, 'Connection lost.');
      await look(tenant, 'lost');
      await claim('meanwhile', 'lab');
      proxy.resume();
      await link(tenant, 'meanwhile').waitFor();
      await tenant.getByText('Connection lost.').waitFor({ state: 'detached' });

      const { port } = new URL(tenant.url());
      await consoles.find(({ address }) => new URL(address).port === port)!.stop();
      await sees(tenant, 'still running?');
      const { address } = await start(tenantKubeconfig, '-n', team, '--port', port);
      await sees(tenant, "This page needs the console's token");
      await tenant.evaluate((hash) => (location.hash = hash), new URL(address).hash);
      await link(tenant, 'meanwhile').waitFor();
    });
  });
