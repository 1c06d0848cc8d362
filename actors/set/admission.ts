// Asks for an `allOrNothing` set's turn under its caps. actors/rules/set/admission.ts says why that is safe.
import type { ClaimSet, ClaimSetStatus } from '../../protocols/api/claim-set.js';
import type { Names } from '../../protocols/api/names.js';
import type { Handle, Pool } from '../../protocols/api/resources.js';
import { ledgerOf, ledgerReference } from '../rules/access/ledger.js';
import {
  jointRuling,
  NOT_ITS_TURN,
  rivalsOf,
  rulingUnder,
  whyNotItsTurn,
  type Ruling,
} from '../rules/set/admission.js';
import type { Cap } from '../rules/set/caps.js';
import { textOfIndexes } from '../rules/set/indexes.js';
import { isBehind, isLookedAfter, placeOf } from '../rules/set/line.js';
import type { SetTerms } from '../rules/set/plan.js';
import type { Seat } from '../rules/set/seats.js';
import { callOf, type SetCycle } from './context.js';

const LEAST_PAUSE_MS = 500;
const MOST_PAUSE_MS = 30_000;

export interface Answer extends Pick<ClaimSetStatus, 'admission' | 'inLine'> {
  readonly noRoom?: string;
}

/** `planned` keeps the stored admission only if that was asked for under these very caps. */
export async function askForTurn(
  names: Names,
  cycle: SetCycle,
  { terms, needed, planned }: { terms: SetTerms; needed: readonly Seat[]; planned: ClaimSetStatus },
): Promise<Answer> {
  const { api, body: set, cache, clock, memo } = cycle;
  const { caps, priority } = terms;
  const isAsking = planned.admission?.phase === 'Asking';
  let all: readonly ClaimSet[] = cache<ClaimSet>(names.kinds.claimSet).list();
  const look = async (): Promise<Ruling> => {
    all = await api.list<ClaimSet>(names.kinds.claimSet, {}, callOf(cycle));
    return lookForRoom(names, cycle, caps, needed.length, all);
  };
  const ruling = await (isAsking ? look() : lookIfWorthIt(names, cycle, caps, look));
  const rivals = rivalsOf(names, set, caps, all);
  const busy = whyNotItsTurn(set, rivals);
  if (isAsking && (busy || !ruling.may)) cycle.requeue(LEAST_PAUSE_MS);
  if (!ruling.may) return { noRoom: ruling.message };

  const inLine = placeOf(set, priority, rivals, clock.now());
  const active = all.filter((one) => isLookedAfter(names, one));
  if (busy || (!isAsking && inLine && isBehind(set, inLine, rivals, active)))
    return { admission: isAsking && busy?.insists ? planned.admission : undefined, inLine, noRoom: NOT_ITS_TURN };
  memo.look = undefined;
  const seats = textOfIndexes(needed.map(({ index }) => index));
  if (isAsking) return { admission: { phase: 'Taking', seats, hadRoom: ruling.hadRoom } };
  return { admission: { phase: 'Asking', seats }, inLine };
}

async function lookForRoom(
  names: Names,
  cycle: SetCycle,
  caps: readonly Cap[],
  needed: number,
  all: readonly ClaimSet[],
): Promise<Ruling> {
  const { api, body: set, clock } = cycle;
  const ceilings = caps.flatMap(({ sources }) => sources.flat());
  const lists = [...new Set(ceilings.map(({ selector }) => selector))].map(async (labelSelector) => {
    const scope = { namespace: names.namespace, labelSelector };
    return [labelSelector, await api.list<Handle>(names.kinds.handle, scope, callOf(cycle))] as const;
  });
  const handles = new Map(await Promise.all(lists));
  const lease = ceilings.some(({ needsLedger }) => needsLedger)
    ? await api.get(ledgerReference(names, set.metadata.namespace!), callOf(cycle))
    : undefined;
  const look = { set, needed, handles, ledger: ledgerOf(names, lease), now: clock.now() };
  return jointRuling(caps.map((cap) => rulingUnder(cap, { ...look, rivals: rivalsOf(names, set, [cap], all) })));
}

/** Lists are dear, so a set that has to wait looks less and less often, until the caches show a change. */
async function lookIfWorthIt(
  names: Names,
  cycle: SetCycle,
  caps: readonly Cap[],
  look: () => Promise<Ruling>,
): Promise<Ruling> {
  const { body: set, cache, clock, memo } = cycle;
  const rivals = rivalsOf(names, set, caps, cache<ClaimSet>(names.kinds.claimSet).list());
  const seen = JSON.stringify([
    set.metadata.generation,
    caps.flatMap(({ sources }) => sources.flat()).map(({ size, queued }) => [size, queued]),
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
  cycle.requeue(Math.ceil(pauseAfter(count + 1)));
  return ruling;
}
