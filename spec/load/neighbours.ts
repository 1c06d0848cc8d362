// What one tenant's trouble costs another: a healthy provider's cold claim, first in quiet and then beside the trouble.
import { setTimeout as sleep } from 'node:timers/promises';
import { MACHINE, MACHINE_NAMESPACE } from '../../bootstrap/load/sample.js';
import { hangingWebhook, HANGS } from '../support/hanging-webhook.js';
import { TEAMS, waits, type Ticket } from './rig/claims.js';
import {
  inParallel,
  mebibytes,
  median,
  note,
  round,
  secondsBetween,
  spread,
  times,
  type Figures,
  type Settings,
} from './rig/figures.js';
import { Stand, UNOBSERVED } from './rig/stand.js';

const HEAP_MIB = 512;
const PAUSE_MS = 50;
/** One oversize claim in twenty is as large as etcd allows. The API server needs 20 MB for each of those itself. */
const itemsOf = (index: number): number => (index % 20 === 0 ? 300_000 : 15_000);

export async function run({ size, quick, part }: Settings) {
  const [count, samples] = [size ?? (quick ? 40 : 500), quick ? 3 : 15];
  const figures: Figures = {};
  for (const [name, beside] of Object.entries({ hung, oversize })) {
    if (part && part !== name) continue;
    figures[name] = await Stand.use({ replicas: 1, heapMiB: HEAP_MIB }, async (stand) => {
      await stand.replicas.start();
      // The first claims also pay for compiling the operator's code.
      await coldClaims(stand, samples);
      const quiet = await coldClaims(stand, samples);
      note(`${count} ${name}`);
      return beside(stand, count, async () => {
        const { ready, gone } = await coldClaims(stand, samples);
        return {
          readyToQuiet: round(median(ready) / median(quiet.ready)),
          goneToQuiet: round(median(gone) / median(quiet.gone)),
          readyMs: spread(ready),
          quietMs: spread(quiet.ready),
        };
      });
    });
  }
  return figures;
}

type Measure = () => Promise<{ readyToQuiet: number }>;

/** The hung objects are of the healthy provider's kind, and their claims are in the same namespaces as its claims. */
async function hung(stand: Stand, count: number, measure: Measure) {
  const { api, names } = stand;
  const webhook = await hangingWebhook(stand.backend.plane!, MACHINE, MACHINE_NAMESPACE);
  try {
    const override = { ...MACHINE, metadata: { name: 'hung-{{ guid }}', namespace: MACHINE_NAMESPACE, labels: HANGS } };
    await api.create({
      ...names.kinds.provider,
      metadata: { name: 'hung', namespace: names.namespace },
      spec: { template: { enable: true }, override },
    });
    await inParallel(count, 8, (index) => createClaim(stand, index, { name: 'hung' }));
    await stand.until('the claims to be bound', () => stand.handles.objects.size >= count && webhook.holding > 0);
    await stand.quiet(2000);
    return { ...(await measure()), requestsHanging: webhook.holding };
  } finally {
    await webhook.stop();
  }
}

async function oversize(stand: Stand, count: number, measure: Measure) {
  const { replicas } = stand;
  const heap = async () => (await replicas.read(true))[0]!.heap;
  const [before, cost] = [await heap(), stand.meter()];
  await inParallel(count, 2, (index) =>
    createClaim(stand, index, { name: 'machine', parameterValues: { user: times(itemsOf(index), () => ({})) } }),
  );
  // Counting reads the whole audit log, so it is not done often.
  while ((cost().byKind['patch resourceclaims/status'] ?? 0) < count) await sleep(1000).then(() => replicas.check());
  await stand.quiet(2000);
  const beside = await measure();
  const heapKBPerClaim = round(((await heap()) - before) / 1000 / count);

  note('restarting');
  await replicas.stop('SIGKILL');
  const stoppedAt = performance.now();
  await replicas.start();
  const restartSeconds = secondsBetween(stoppedAt);
  await stand.quiet(2000);
  const restartedReadyToQuiet = (await measure()).readyToQuiet;
  return {
    ...beside,
    heapKBPerClaim,
    restartSeconds,
    restartedReadyToQuiet,
    restartedHeapMiB: mebibytes(await heap()),
  };
}

function createClaim({ api, names }: Stand, index: number, provider: object) {
  const metadata = {
    name: `trouble-${index}`,
    namespace: TEAMS[index % TEAMS.length],
    labels: { [UNOBSERVED]: 'true' },
  };
  return api.create({ ...names.kinds.claim, metadata, spec: { provider } });
}

/** One at a time, with no pool: the times until each is ready, and until its claim and handle have gone again. */
async function coldClaims(stand: Stand, count: number) {
  const [tickets, gone]: [Ticket[], number[]] = [[], []];
  while (tickets.length < count) {
    const ticket = await stand.claims.create();
    tickets.push(ticket);
    await stand.reach('readyAt', [ticket]);
    const [uid] = [...stand.handles.objects].find(([, { metadata }]) => metadata.name === ticket.handle)!;
    const releasedAt = performance.now();
    await stand.claims.release(ticket);
    await stand.until('the handle to go', () => ticket.goneAt !== undefined && !stand.handles.objects.has(uid));
    gone.push(performance.now() - releasedAt);
    await sleep(PAUSE_MS);
  }
  return { ready: waits(tickets, 'readyAt'), gone };
}
