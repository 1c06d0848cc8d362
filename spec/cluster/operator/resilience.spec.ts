// Real operators on a machine with a wrong clock, behind a broken line, and under an etcd that goes back in time.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import type { Cluster } from '../../support/control-plane/cluster.js';
import {
  describeCluster,
  eventually,
  startControlPlane,
  startProxy,
  uniqueName,
} from '../../support/control-plane/describe.js';
import { freePorts } from '../../support/control-plane/processes.js';
import { startNats } from '../../support/nats.js';
import { MAIN, Site } from '../../support/site.js';
import { DAY, HOUR, thingProvider } from '../../support/world.js';

const provider = { name: 'thing' };

async function siteOn(cluster: Cluster, finished: typeof onTestFinished): Promise<Site> {
  const site = await Site.create(cluster);
  finished(() => site.stop());
  const override = { ...site.thing, metadata: { name: 'thing-{{ guid }}', namespace: site.team } };
  await site.create('provider', 'thing', thingProvider({ override, lifespan: { default: '1h', maximum: '2h' } }));
  return site;
}

async function bound(site: Site, name: string, spec = {}): Promise<any> {
  return site.until(await site.create('claim', name, { provider, ...spec }), ({ status }) => status?.resourceHandle);
}

/** Node's arguments for the command, on a machine whose clock is off by that much. */
function skewed(ms: number): string[] {
  const patch = `const Real = Date; globalThis.Date = class extends Real {
    constructor(...given) { super(...(given.length ? given : [Date.now()])); }
    static now() { return Real.now() + ${ms}; }
  };`;
  return ['--import', `data:text/javascript,${encodeURIComponent(patch)}`, MAIN];
}

/** What the command prints, whatever its exit code. */
async function poolkeeper(env: Record<string, string>, ...args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)(process.execPath, args, { env }).catch((error) => error);
  return stdout;
}

const probe = (port: number, path: string) => fetch(`http://127.0.0.1:${port}${path}`);

describeCluster('an operator', (cluster) => {
  it.concurrent.for([
    ['ahead of', DAY],
    ['behind', -DAY],
  ] as const)("whose clock is a day %s the server's ends nothing early, and nothing late", async ([word, ms], test) => {
    const site = await siteOn(cluster, test.onTestFinished);
    const first = await site.run();
    const earlier = await bound(site, 'earlier');
    await first.stop();

    const [port] = await freePorts(1);
    const operator = await site.run({ METRICS_PORT: String(port) }, [process.execPath, ...skewed(ms)]);
    const later = await bound(site, 'later');
    expect(Math.abs(Date.parse(later.status.lifespan.end) - Date.now() - HOUR)).toBeLessThan(30_000);
    const end = Math.ceil(Date.now() / 1000) * 1000 + 6000;
    await site.untilGone(
      await bound(site, 'short', { lifespan: { end: new Date(end).toISOString().replace('.000', '') } }),
    );
    expect(Date.now()).toBeGreaterThanOrEqual(end);

    for (const claim of [earlier, later]) expect((await site.fresh(claim)).metadata.deletionTimestamp).toBeUndefined();
    await eventually(async () => expect(await site.list(site.thing)).toHaveLength(2));
    expect(operator.output).toMatch(new RegExp(`clock is 86[34]\\d\\d s ${word} the API server's`));
    const skew = /^poolkeeper_clock_skew_seconds (.*)/m.exec(await (await probe(port!, '/metrics')).text())![1];
    expect(Number(skew)).toBeCloseTo(ms / 1000, -1);
    const explained = await poolkeeper(site.env, ...skewed(ms), 'explain', `${site.team}/later`);
    expect(explained).toMatch(/in 5\dm/);
  });

  it.concurrent(
    'that is cut off from the API server gives its shards to the other, and takes them back',
    async (test) => {
      const [site, nats, proxy] = [
        await siteOn(cluster, test.onTestFinished),
        await startNats(),
        await startProxy(cluster.address.url),
      ];
      test.onTestFinished(() => (proxy.close(), nats.stop()));
      const user = uniqueName('operator');
      await cluster.grant(user);
      const [port, otherPort] = (await freePorts(2)) as [number, number];
      const env = { NATS_URL: nats.url, KUBECONFIG: cluster.kubeconfigFor(user) };
      await site.run({ ...env, METRICS_PORT: String(otherPort) });
      await site.run({ ...env, METRICS_PORT: String(port), KUBECONFIG: cluster.kubeconfigFor(user, proxy.url) });
      const shardsOfOther = async () =>
        Number(/^poolkeeper_shards_owned (.*)/m.exec(await (await probe(otherPort, '/metrics')).text())![1]);
      const share = await eventually(async () =>
        ((shards) => shards > 0 && shards < 256 && shards)(await shardsOfOther()),
      );

      // Two rounds of pings go by.
      await sleep(5000);
      expect(await (await probe(port, '/metrics')).text()).not.toContain('resource="version"');

      for (const cut of ['silence', 'refuse'] as const) {
        proxy[cut]();
        await eventually(async () => (await shardsOfOther()) === 256, { timeoutMs: 15_000 });
        expect([(await probe(port, '/readyz')).status, (await probe(port, '/healthz')).status]).toEqual([503, 200]);
        const status = await poolkeeper({ ...site.env, NATS_URL: nats.url }, MAIN, 'status');
        expect(status).toMatch(/replica-1 cannot work\. The API server is out of reach/);
        await Promise.all([...'abcdef'].map((letter) => bound(site, `${cut}-${letter}`)));
        proxy.resume();
        await eventually(async () => (await shardsOfOther()) === share && (await probe(port, '/readyz')).ok);
      }
      await Promise.all([...'abcdef'].map((letter) => bound(site, `after-${letter}`)));
    },
  );

  it('serves new claims after etcd is restored from a snapshot', { timeout: 300_000 }, async () => {
    const plane = await startControlPlane({ controllers: false });
    onTestFinished(() => plane.stop());
    const site = await siteOn(plane, onTestFinished);
    // One sees the API server go down. The other is frozen meanwhile, and only finds its connections closed.
    const asleep = await siteOn(plane, onTestFinished);
    const [, frozen] = await Promise.all([site.run(), asleep.run()]);
    const kept = await Promise.all([site, asleep].map((each) => bound(each, 'kept')));
    await eventually(async () => (await site.list(site.thing)).length + (await asleep.list(asleep.thing)).length === 2);
    const restore = plane.snapshot();

    for (let count = 0; count < 200; count++)
      await site.patch(kept[0], { metadata: { labels: { count: `${count}` } } });
    await Promise.all([site, asleep].map((each) => bound(each, 'lost')));
    frozen.child.kill('SIGSTOP');
    await restore();
    frozen.child.kill('SIGCONT');

    for (const [index, each] of [site, asleep].entries()) {
      // The name of a claim that the restore has undone, which the operator still holds.
      const claims = [await each.fresh(kept[index]), await bound(each, 'lost'), await bound(each, 'new')];
      expect(claims[0].status.resourceHandle).toEqual(kept[index].status.resourceHandle);
      const handles = claims.map(({ status }) => status.resourceHandle.name).sort();
      await eventually(async () => {
        expect((await each.list('handle')).map(({ metadata }) => metadata.name).sort()).toEqual(handles);
        expect(await each.list(each.thing)).toHaveLength(3);
      });
    }
    expect(frozen.output).toContain('The API server has gone back in time');
  });
});
