// One claim at a time against a warm pool: how long it waits, and what it costs the API server.
import { waits, type Ticket } from './rig/claims.js';
import { forReplicaCounts, median, note, round, spread, type Settings } from './rig/figures.js';
import { Stand } from './rig/stand.js';

const PAUSE_MS = 150;
/** Long enough for writes that are batched to be counted. */
const TAIL_MS = 2000;

export function run(settings: Settings) {
  const size = settings.size ?? (settings.quick ? 5 : 30);
  return forReplicaCounts(settings, (replicas) =>
    Stand.use({ replicas }, async (stand) => {
      note(`${size} claims on ${replicas}`);
      await stand.replicas.start();
      const warmBind = await warmBinds(stand, size);
      return { ...(await wholeLives(stand, size)), warmBind };
    }),
  );
}

/** A pool whose minimum is lowered keeps its handles, so these binds cause no refill. */
async function warmBinds(stand: Stand, size: number) {
  await stand.fill(size);
  await stand.setPoolSize(0);
  await stand.quiet(TAIL_MS);
  const cost = stand.meter();
  for (let count = 0; count < size; count++) {
    await stand.reach('readyAt', [await stand.claims.create()]);
    await stand.quiet(PAUSE_MS);
  }
  await stand.quiet(TAIL_MS);
  const perClaim = cost(size);
  if (perClaim.byKind['create resourcehandles']) throw new Error('A handle was made although enough were warm');
  await stand.releaseAll();
  return perClaim;
}

/** Bind, refill, delete. The floor is sampled before each claim, so that both meet the same machine. */
async function wholeLives(stand: Stand, size: number) {
  await stand.fill(size);
  const handles = await stand.floor.prepare(size);
  await stand.quiet(TAIL_MS);
  const cost = stand.meter();
  const [floors, tickets]: [number[], Ticket[]] = [[], []];
  for (const handle of handles) {
    floors.push(await stand.floor.bind([handle]));
    await stand.quiet(PAUSE_MS);
    tickets.push(await stand.claims.create());
    await stand.reach('readyAt', tickets);
    await stand.fill();
    await stand.quiet(PAUSE_MS);
    await stand.releaseAll();
    await stand.quiet(PAUSE_MS);
  }
  await stand.quiet(TAIL_MS);
  const ready = waits(tickets, 'readyAt');
  return {
    readyToFloor: round(median(ready) / median(floors)),
    bindToFloor: round(median(waits(tickets, 'boundAt')) / median(floors)),
    readyMs: spread(ready),
    floorMs: spread(floors),
    stepsMs: stepsOf(tickets),
    wholeLife: cost(size),
  };
}

/** The median time between watch events, with the operator's work. The finalizer and the handle are written together. */
function stepsOf(tickets: readonly Ticket[]) {
  const between = (from: keyof Ticket, to: keyof Ticket): number =>
    round(median(tickets.map((ticket) => Number(ticket[to]) - Number(ticket[from]))));
  return {
    create: between('startedAt', 'seenAt'),
    finalizer: between('seenAt', 'finalizerAt'),
    handle: between('seenAt', 'handleAt'),
    status: between('handleAt', 'readyAt'),
  };
}
