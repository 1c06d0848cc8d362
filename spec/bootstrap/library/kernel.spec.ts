import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { MemoryApiServer, seededRandom, serve } from '../../../bootstrap/library/testing.js';
import { systemClock } from '../../../protocols/runtime/clock.js';
import { silentLogger } from '../../../protocols/runtime/log.js';
import { eventually, freePorts } from '../../support/control-plane/index.js';
import { CHECKOUT } from '../../support/installed.js';
import { nothing, widgetOperator, Widgets } from '../../support/widgets.js';

const node = (source: string, env = {}) =>
  promisify(execFile)(process.execPath, ['--input-type=module', '-e', source], { cwd: CHECKOUT, env });

describe('poolkeeper/kernel', () => {
  it('loads neither the pool actors nor the template engine, nor what only some operators need', async () => {
    const hook = `import { writeSync } from "node:fs"; export const load = (url, context, next) => (writeSync(1, url + '\\n'), next(url, context));`;
    const { stdout } = await node(`
      (await import('node:module')).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)});
      await import('poolkeeper/kernel');
      await import('poolkeeper/testing');`);
    const found = (pattern: RegExp) => [...new Set([...stdout.matchAll(pattern)].map(([, name]) => name))].sort();
    expect(found(/\/dist\/actors\/([^/\n]+)/g)).toEqual(['framework', 'kernel', 'sharding']);
    expect(found(/\/dist\/protocols\/([^/\n]+)/g)).toEqual([
      'bus',
      'json',
      'kubernetes',
      'messages',
      'runtime',
      'testing',
    ]);
    expect(found(/\/node_modules\/(eta|nats|ajv|prom-client|@jmespath-community|@kubernetes)\//g)).toEqual([]);
  });

  it('ends with one line when its settings cannot be used', async () => {
    const source = `await (await import('poolkeeper/kernel')).createOperator('example.com').run()`;
    await expect(node(source, { OPERATOR_PRIORITY: 'high' })).rejects.toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^example\.com: OPERATOR_PRIORITY must be a whole number[^\n]*\n$/),
    });
  });

  it('R61 returns from run only when a signal has stopped it, and lets the program clean up', async () => {
    const served = await serve(new MemoryApiServer({ clock: systemClock, random: seededRandom(1) }));
    onTestFinished(() => served.close());
    const running = node(
      `const { createOperator } = await import('poolkeeper/kernel');
    const operator = createOperator('example.com');
    operator.controller({ apiVersion: 'v1', kind: 'ConfigMap' }).onEvent(() => {});
    await operator.run();
    await new Promise((resolve) => setTimeout(resolve, 50));
    console.error('Cleaned up');`,
      { KUBECONFIG: served.kubeconfig },
    );
    running.child.stderr!.on('data', (text) => text.includes('"Ready"') && setTimeout(() => running.child.kill(), 200));
    expect((await running).stderr).toMatch(/"Ready"[^]*"Stopping"[^]*Cleaned up\n$/);
  });

  it('R58 R61 runs inside a larger program, with probes, waiting for its CRD, and can be paused', async () => {
    const server = new MemoryApiServer({ clock: systemClock, random: seededRandom(1) });
    const served = await serve(server);
    const { kubeconfig } = served;
    const [[port], create, warn] = [await freePorts(1), vi.fn(nothing), vi.fn()];
    const operator = widgetOperator((widgets) => widgets.onCreate('make', create));
    const running = await operator.start({
      kubeconfig,
      port,
      nats: false,
      env: { NATS_URL: 'not a URL' },
      log: { ...silentLogger, warn },
    });
    onTestFinished(async () => {
      await running.stop();
      await served.close();
    });
    const probe = (path: string) => fetch(`http://127.0.0.1:${port}${path}`);

    await eventually(() =>
      expect(warn).toHaveBeenCalledWith({ kind: 'Widget' }, expect.stringContaining('Cannot watch')),
    );
    expect([(await probe('/healthz')).status, (await probe('/readyz')).status]).toEqual([200, 503]);
    server.define(Widgets);
    await running.ready;
    expect((await probe('/readyz')).status).toBe(200);

    await running.pause();
    server.create({ ...Widgets, metadata: { name: 'a', namespace: 'default' } });
    expect(await (await probe('/metrics')).text()).toContain('poolkeeper_shards_owned 0');
    expect(create).not.toHaveBeenCalled();
    running.resume();
    await eventually(() => expect(create).toHaveBeenCalledTimes(1));
  });
});
