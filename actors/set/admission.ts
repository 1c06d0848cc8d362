// Asks for an `allOrNothing` set's turn under its caps. actors/rules/set/admission.ts says why that is safe.
import type { Admission, ClaimSet, ClaimSetStatus } from '../../protocols/api/claim-set.js';
import type { Names } from '../../protocols/api/names.js';
import type { Handle, Pool } from '../../protocols/api/resources.js';
import { jointRuling, rivalsOf, rulingUnder, whyNotItsTurn, type Ruling } from '../rules/set/admission.js';
import type { Cap } from '../rules/set/caps.js';
import { textOfIndexes } from '../rules/set/indexes.js';
import type { Seat } from '../rules/set/seats.js';
import { callOf, type SetCycle } from './context.js';

const LEAST_PAUSE_MS = 500;
const MOST_PAUSE_MS = 30_000;

/** `planned` keeps the stored admission only if that was asked for under these very caps. */
export async function askForTurn(
  names: Names,
  cycle: SetCycle,
  { caps, needed, planned }: { caps: readonly Cap[]; needed: readonly Seat[]; planned: ClaimSetStatus },
): Promise<{ admission?: Admission; noRoom?: string }> {
  const isAsking = planned.admission?.phase === 'Asking';
  const look = (): Promise<Ruling> => lookLive(names, cycle, caps, needed.length);
  const ruling = await (isAsking ? look() : lookIfWorthIt(names, cycle, caps, look));
  const seats = textOfIndexes(needed.map(({ index }) => index));
  if (ruling.may) {
    cycle.memo.look = undefined;
    return { admission: isAsking ? { phase: 'Taking', seats, hadRoom: ruling.hadRoom } : { phase: 'Asking', seats } };
  }
  if (isAsking) cycle.requeue(LEAST_PAUSE_MS);
  return { admission: isAsking && ruling.insists ? planned.admission : undefined, noRoom: ruling.message };
}

async function lookLive(names: Names, cycle: SetCycle, caps: readonly Cap[], needed: number): Promise<Ruling> {
  const { api, body: set, clock } = cycle;
  const all = await api.list<ClaimSet>(names.kinds.claimSet, {}, callOf(cycle));
  const busy = whyNotItsTurn(set, rivalsOf(names, set, caps, all));
  if (busy) return busy;
  const rulings = caps.map(async (cap) => {
    const scope = { namespace: names.namespace, labelSelector: cap.selector };
    const handles = await api.list<Handle>(names.kinds.handle, scope, callOf(cycle));
    return rulingUnder(cap, { set, needed, handles, rivals: rivalsOf(names, set, [cap], all), now: clock.now() });
  });
  return jointRuling(await Promise.all(rulings));
}

/** Lists are dear, so a set that has found no room looks less and less often, until the caches show a change. */
async function lookIfWorthIt(
  names: Names,
  cycle: SetCycle,
  caps: readonly Cap[],
  look: () => Promise<Ruling>,
): Promise<Ruling> {
  const { body: set, cache, clock, memo } = cycle;
  const rivals = rivalsOf(names, set, caps, cache<ClaimSet>(names.kinds.claimSet).list());
  const busy = whyNotItsTurn(set, rivals);
  if (busy) return busy;
  const seen = JSON.stringify([
    set.metadata.generation,
    caps.map(({ size, queued }) => [size, queued]),
    rivals.flatMap(({ metadata, status }) => (status?.bound ? [metadata.uid, status.bound] : [])),
    cache<Pool>(names.kinds.pool)
      .list()
      .filter(({ kind, metadata }) => caps.some(({ ids }) => ids.includes(`${kind} ${metadata.name}`)))
      .map(({ status }) => (status?.total ?? 0) - (status?.resourceHandleCount?.available ?? 0)),
  ]);
  const count = memo.look?.seen === seen ? memo.look.count : 0;
  const pauseAfter = (looks: number): number => Math.min(MOST_PAUSE_MS, LEAST_PAUSE_MS * 1.5 ** looks);
  const leftMs = (memo.look?.at ?? -Infinity) + pauseAfter(count) - clock.monotonic();
  if (memo.look && leftMs > 0) {
    cycle.requeue(Math.ceil(leftMs));
    return memo.look.ruling;
  }
  const ruling = await look();
  memo.look = { ruling, seen, at: clock.monotonic(), count: count + 1 };
  if (!ruling.may) cycle.requeue(Math.ceil(pauseAfter(count + 1)));
  return ruling;
}
