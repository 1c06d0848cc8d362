import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { request } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { createOperator, Pods, type Operator } from '../../../bootstrap/library/kernel.js';
import { namespacesFrom } from '../../../bootstrap/library/run.js';
import { MemoryApiServer, seededRandom, serve } from '../../../bootstrap/library/testing.js';
import { systemClock } from '../../../protocols/runtime/clock.js';
import { silentLogger } from '../../../protocols/runtime/log.js';
import { selfSigned } from '../../support/certificates.js';
import { eventually, freePorts } from '../../support/control-plane/index.js';
import { fails, gate, nothing } from '../../support/widgets.js';

const podOperator = () => createOperator('example.com').validate(Pods, 'x', nothing);

async function start(operator: Operator, options: object) {
  const served = await serve(new MemoryApiServer({ clock: systemClock, random: seededRandom(1) }));
  onTestFinished(() => served.close());
  const running = await operator.start({ kubeconfig: served.kubeconfig, env: {}, log: silentLogger, ...options });
  onTestFinished(() => running.stop());
  return running;
}

describe("an operator's own probes and metrics", () => {
  it('R85 are served beside those of the kernel', async () => {
    const [[port], database] = [await freePorts(1), vi.fn()];
    const operator = podOperator()
      .probe('readiness', 'database', database)
      .probe('liveness', 'fine', nothing)
      .onStartup(({ metrics }) => metrics.counter({ name: 'starts_total', help: 'Starts', labels: [] }).inc({}));
    await (
      await start(operator, { port, webhooks: false })
    ).ready;
    const get = (path: string) =>
      fetch(`http://127.0.0.1:${port}${path}`).then(async (answer) => `${answer.status} ${await answer.text()}`);
    expect(await get('/metrics')).toContain('\nstarts_total 1\n');
    expect(await get('/readyz')).toBe('200 ok\n');
    database.mockReturnValueOnce(false).mockRejectedValueOnce(new Error('password=1'));
    expect([await get('/readyz'), await get('/readyz'), await get('/healthz')]).toEqual([
      '503 not ok: database\n',
      '503 not ok: database\n',
      '200 ok\n',
    ]);
  });

  it('R85 are closed when a start-up hook fails', async () => {
    const [port] = await freePorts(1);
    const running = await start(podOperator().onStartup(fails(new Error('no'))), { port, webhooks: false });
    await expect(running.ready).rejects.toThrow('A start-up hook failed: no');
    await expect(fetch(`http://127.0.0.1:${port}/healthz`)).rejects.toThrow();
  });
});

describe('the webhook server', () => {
  it('R88 names what it lacks', async () => {
    await expect(start(podOperator(), {})).rejects.toThrow('WEBHOOK_CERT_DIR');
    await expect(start(podOperator(), { webhooks: { certDir: '/nowhere' } })).rejects.toThrow(
      /tls.key in \/nowhere: ENOENT/,
    );
  });

  it('R88 refuses what is no review, and takes up a renewed certificate', async () => {
    const [certDir, [port], startup] = [mkdtempSync(join(tmpdir(), 'webhooks-')), await freePorts(1), gate()];
    onTestFinished(() => (vi.useRealTimers(), rmSync(certDir, { recursive: true })));
    const renew = () => readFileSync(selfSigned(certDir, 'tls', 'IP:127.0.0.1').cert);
    let ca = renew();
    const send = (body: string, options = {}) =>
      new Promise((resolve, reject) =>
        request(
          { host: '127.0.0.1', port, ca, agent: false, method: 'POST', path: '/validate/x?timeout=10s', ...options },
          (answer) => resolve(answer.resume().statusCode),
        )
          .on('error', reject)
          .end(body),
      );
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    const running = await start(
      podOperator().onStartup(() => startup.opened),
      { webhooks: { certDir, port } },
    );
    const review = JSON.stringify({
      kind: 'AdmissionReview',
      request: { uid: '1', operation: 'CREATE', object: { ...Pods, metadata: {} } },
    });
    expect(await send(review)).toBe(503);
    startup.open();
    await running.ready;
    const codes = [
      send(review),
      send('{'),
      send('{"kind":"AdmissionReview","request":{}}'),
      send('', { path: '/other' }),
      send('', { method: 'GET' }),
      send('', { headers: { 'content-length': 8 * 2 ** 20 } }),
    ];
    expect(await Promise.all(codes)).toEqual([200, 400, 400, 404, 405, 413]);

    ca = renew();
    await expect(send(review)).rejects.toThrow(/certificate/);
    vi.advanceTimersByTime(10_000);
    await eventually(async () => (await send(review)) === 200);
  });
});

describe('WATCH_NAMESPACE', () => {
  it.each([
    ['', undefined],
    [' a ', ['a']],
    ['b, a,b,', ['a', 'b']],
  ])('R86 reads %j', (text, names) => {
    expect(namespacesFrom({ env: { WATCH_NAMESPACE: text } })).toEqual(names);
  });

  it.each([{ env: { WATCH_NAMESPACE: ',' } }, { env: { WATCH_NAMESPACE: 'team-*' } }, { namespace: [] }])(
    'R86 is never widened to all by %j',
    (options) => {
      expect(() => namespacesFrom(options)).toThrow('must be one namespace');
    },
  );
});
