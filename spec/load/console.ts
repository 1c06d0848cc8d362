// The console's page with many claims, against the same page with few. The API is the one in memory, and a claim changes
// every 20 ms throughout. The times are those of the page's main thread.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser } from 'playwright-core';
import { Names } from '../../protocols/api/names.js';
import { serve } from '../../protocols/testing/api/serve.js';
import { MemoryApiServer } from '../../protocols/testing/api/server.js';
import { launch, openPage } from '../support/browser.js';
import { startConsole } from '../support/console.js';
import { quietRuntime } from '../support/control-plane/index.js';
import { crdsFor } from '../support/site.js';
import { note, round, type Settings } from './rig/figures.js';

const FEW = 50;
const CHANGE_MS = 20;
const KEYS = 'claim-';
const names = new Names('poolboy');

export async function run({ size, quick, seconds = quick ? 2 : 10 }: Settings) {
  const browser = await launch();
  try {
    const few = await measure(browser, FEW, seconds);
    const many = await measure(browser, size ?? (quick ? 200 : 5000), seconds);
    return { few, many, keyManyToFew: round(many.keyMs / few.keyMs) };
  } finally {
    await browser.close();
  }
}

function statusOf(isReady: boolean) {
  const [status, reason] = isReady ? ['True', 'Ready'] : ['False', 'Provisioning'];
  const now = Date.now();
  return {
    resourceHandle: { name: 'guid-abcde' },
    lifespan: { end: new Date(now + 3_600_000).toISOString() },
    conditions: [{ type: 'Ready', status, reason, message: reason, lastTransitionTime: new Date(now).toISOString() }],
  };
}

async function measure(browser: Browser, claims: number, seconds: number) {
  note(`${claims} claims`);
  const server = new MemoryApiServer({ ...quietRuntime, recordRequests: false });
  for (const crd of crdsFor(names.domain)) server.create(crd as never);
  server.addNamespace('poolboy', 'team');
  const setStatus = (index: number, isReady: boolean) =>
    server.patch(
      names.reference('claim', `claim-${index}`, 'team'),
      { status: statusOf(isReady) },
      { subresource: 'status' },
    );
  for (let index = 0; index < claims; index++) {
    const metadata = { name: `claim-${index}`, namespace: 'team' };
    server.create({ ...names.kinds.claim, metadata, spec: { provider: { name: 'lab' } } });
    setStatus(index, true);
  }
  const served = await serve(server);
  const running = await startConsole({ KUBECONFIG: served.kubeconfig });
  const page = await openPage(browser, running.address.replace('/#', '/claims#'), []);
  await page.getByRole('table').waitFor();
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busyMs = async () =>
    1000 * (await session.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration')!.value;
  const busyDuring = async (work: () => Promise<unknown>) => -(await busyMs()) + (await work().then(busyMs));

  let changes = 0;
  const churn = setInterval(() => setStatus((changes++ * 7) % claims, changes % 3 === 0), CHANGE_MS);
  const watching = await busyDuring(() => sleep(1000 * seconds));
  await page.getByLabel('Search').focus();
  const keys = [...KEYS, ...[...KEYS].map(() => 'Backspace')];
  const typing = await busyDuring(async () => {
    for (const key of keys) await page.keyboard.press(key, { delay: 30 });
  });
  clearInterval(churn);
  await Promise.all([page.close(), running.stop()]);
  await served.close();
  return { claims, busyPercent: round(watching / seconds / 10, 1), keyMs: round(typing / keys.length, 1) };
}
