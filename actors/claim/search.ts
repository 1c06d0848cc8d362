// Finds an unbound claim a handle: its own earlier one, the best warm one, or a new one (C20).
import type { QueuePosition } from '../../protocols/api/queue.js';
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { wholeSeconds } from '../../protocols/api/time.js';
import { isAlreadyExists } from '../../protocols/kubernetes/errors.js';
import { isTerminating, keyOf } from '../../protocols/kubernetes/object.js';
import type { Snapshot } from '../../protocols/messages/claim.js';
import { Bind, type BindReply, type BindRequest } from '../../protocols/messages/handle.js';
import { Refusal } from '../../protocols/messages/message.js';
import { SUPERVISOR_SHARD_KEY } from '../../protocols/messages/shard-keys.js';
import {
  Match,
  Withdraw,
  type MatchReply,
  type MatchRequest,
  type Miss,
  type Offer,
} from '../../protocols/messages/supervisor.js';
import type { Replica } from '../replica/replica.js';
import { handleFor } from '../rules/claim/request.js';
import { withMaxLifespan } from '../rules/handle/own-limits.js';
import { isDoubtfulFor, mayResume, recordedClaimUid, wasRestored } from '../rules/handle/pairing.js';
import { drawHandleName } from '../rules/handle/spec.js';
import { bindFaultOf } from '../rules/handle/unbindable.js';
import { Problem } from '../rules/problems.js';
import type { Context } from '../rules/provider/context.js';
import type { Clearance } from './clearance.js';
import type { ClaimMemory, ClaimTurn } from './memory.js';

export interface Found {
  readonly handle: Handle;
  readonly states?: Snapshot['states'];
  /** The binding time, unless an earlier attempt bound it. */
  readonly at?: number;
  /** Why it had to be built. */
  readonly miss?: Miss;
}

/** No handle is to be had yet. */
export interface Queued {
  readonly miss: Miss;
  readonly place?: QueuePosition;
}

/** A long run of refusals means that the supervisor's watch is behind. Let it catch up. */
const MAX_OFFERS_PER_RECONCILE = 32;

/** A claim that fails on this many handles, none of which is to blame, is taken to be at fault itself. */
const MAX_UNCLEAR_FAILURES = 3;

/** In a burst a bind queues behind those of every replica. An owner that dies is noticed sooner than this. */
const BIND_TIMEOUT_MS = 8000;

/** The topic of claims that wait for the supervisor, or for a handle that it offered. */
export const MATCHING = 'matching';

const TOO_LARGE: Miss = {
  reason: 'TooLarge',
  message: 'the claim is too large to send to another replica for matching',
};

/** A live handle that is already bound to this claim, as after a crash or a restore without status (C21). */
export async function earlierHandle(replica: Replica, turn: ClaimTurn): Promise<Handle | undefined> {
  const { names, handles, handlesByClaim, kernel } = replica;
  const claim = turn.object;
  const isTheOne = (handle: Handle | undefined): handle is Handle =>
    handle !== undefined && !isTerminating(handle) && mayResume(names, claim, handle);
  let candidates = handlesByClaim
    .find(keyOf(claim.metadata))
    .map(({ object }) => object)
    .filter(isTheOne);
  if (candidates.length === 0 && wasRestored(names, claim) && !turn.memory.hasListedHandles) {
    // Its handle holds someone's work, and may have been restored too recently for the watch.
    const labelSelector = `${names.keys.claimName}=${claim.metadata.name},${names.keys.claimNamespace}=${claim.metadata.namespace}`;
    candidates = (
      await kernel.api.list<Handle>(names.kinds.handle, { namespace: names.namespace, labelSelector }, turn.call)
    ).filter(isTheOne);
    turn.memory.hasListedHandles = candidates.length === 0;
  }
  const doubt = (handle: Handle): number => Number(isDoubtfulFor(names, claim, handle));
  for (const { metadata } of candidates.sort((a, b) => doubt(a) - doubt(b))) {
    const live = await handles.read(metadata, turn.call);
    if (isTheOne(live)) return live;
  }
  return undefined;
}

/** Gives up the reservation or the place in the queue, if there may be one. */
export function withdraw({ kernel }: Replica, memory: ClaimMemory, uid: string): void {
  if (!memory.search?.hasAsked) return;
  memory.search.hasAsked = false;
  kernel.group.tell(Withdraw, SUPERVISOR_SHARD_KEY, { uid });
}

/** Asks the supervisor, unless an earlier attempt is still open. A match that times out is not "no match". */
export async function match({ kernel }: Replica, turn: ClaimTurn, request: MatchRequest): Promise<MatchReply> {
  const search = (turn.memory.search ??= {});
  turn.dependOn(MATCHING);
  if (search.offer) return { offer: search.offer };
  if (search.name) return { miss: { reason: 'NoUnboundHandles', message: 'there was none when its creation began' } };
  search.hasAsked = true;
  return kernel.group.ask(Match, SUPERVISOR_SHARD_KEY, request).catch((error: unknown) => {
    if (error instanceof Refusal && error.reason === 'oversized') return { miss: TOO_LARGE };
    throw error;
  });
}

/** Follows the supervisor's answers until a handle is bound, or there is none and the claim is to wait. */
export async function obtainHandle(
  replica: Replica,
  turn: ClaimTurn,
  context: Context,
  {
    claim,
    request,
    first,
    clearance,
  }: { claim: Claim; request: MatchRequest; first: MatchReply; clearance: Clearance },
): Promise<Found | Queued> {
  const search = (turn.memory.search ??= {});
  let answer = first;
  let passOver: string[] | undefined;
  const unclear: Problem[] = [];
  for (let offers = 0; answer.offer; offers++) {
    if (offers >= MAX_OFFERS_PER_RECONCILE) throw new Refusal('busy', 'Every handle on offer has been taken already');
    const terms = await clearance.reserveFor(answer.offer);
    if (!terms) {
      search.offer = undefined;
      answer = await match(replica, turn, { ...clearance.narrow(request), passOver });
      continue;
    }
    const at = wholeSeconds(replica.now);
    const offer = (search.offer = answer.offer);
    const reply = await askToBind(replica, turn, offer, {
      claim,
      entries: request.entries,
      at,
      guarded: request.guarded,
      maxLifespan: terms.maxLifespan,
    });
    if (reply.outcome === 'bound') return { ...reply, at: reply.states ? at : undefined };
    if (reply.outcome === 'failed') {
      const problem = new Problem(reply.reason, reply.message, reply.canRetry);
      // The write may have landed, so the same handle is asked again.
      if (reply.canRetry && !reply.blames) throw problem;
      search.offer = undefined;
      if (reply.blames !== 'handle') unclear.push(problem);
      // The supervisor of an earlier release offers the same handle again.
      if (unclear.length >= MAX_UNCLEAR_FAILURES || passOver?.includes(offer.name)) throw problem;
      passOver = [...(passOver ?? []), offer.name];
    }
    search.offer = undefined;
    // A handle that failed for this claim stays on offer to the others.
    const refused = reply.outcome === 'refused' ? offer.name : undefined;
    answer =
      reply.outcome === 'oversized'
        ? { miss: TOO_LARGE }
        : await match(replica, turn, { ...clearance.narrow(request), refused, passOver });
  }
  if (unclear[0]) throw unclear[0];
  const { miss } = answer;
  if (!search.hasCountedMiss) replica.instruments.misses.inc({ reason: miss.reason });
  search.hasCountedMiss = true;
  if (request.waits && !search.name) return { miss, place: answer.place };
  const { maxLifespan } = await clearance.reserveToBuild();
  return { ...(await createHandle(replica, turn, context, claim, request, maxLifespan)), miss };
}

async function askToBind(
  { handles, kernel, names }: Replica,
  turn: ClaimTurn,
  { name, uid, home: shardKey }: Offer,
  request: Omit<BindRequest, 'name' | 'uid'>,
): Promise<BindReply | { outcome: 'oversized' }> {
  const address = { name, namespace: names.namespace };
  turn.assertOwned();
  try {
    return await handles.adopt(
      keyOf(address),
      () => kernel.group.ask(Bind, shardKey, { name, uid, ...request }, { timeoutMs: BIND_TIMEOUT_MS }),
      (reply) => (reply.outcome === 'bound' ? reply.handle : undefined),
    );
  } catch (error) {
    if (!(error instanceof Refusal) || error.reason === 'no-route' || error.reason === 'busy') throw error;
    const live = await handles.read(address, turn.call);
    if (live?.metadata.uid !== uid || isTerminating(live)) return { outcome: 'refused' };
    if (recordedClaimUid(names, live) === request.claim.metadata.uid) return { outcome: 'bound', handle: live };
    if (live.spec.resourceClaim) return { outcome: 'refused' };
    // A webhook that times out makes the handle slower to fail than this claim is patient.
    const message = error.reason === 'timeout' ? bindFaultOf(live) : undefined;
    if (message) return { outcome: 'failed', reason: 'Unbindable', message, canRetry: true, blames: 'handle' };
    if (error.reason === 'oversized') return { outcome: 'oversized' };
    throw error;
  }
}

async function createHandle(
  replica: Replica,
  turn: ClaimTurn,
  context: Context,
  claim: Claim,
  request: MatchRequest,
  maxLifespan: string | undefined,
): Promise<Found> {
  const { handles, names, kernel } = replica;
  const search = (turn.memory.search ??= {});
  for (;;) {
    const at = wholeSeconds(replica.now);
    const name = search.name ?? drawHandleName(kernel.runtime.random);
    const draft = withMaxLifespan(
      context,
      handleFor(context, claim, request.entries, name, at),
      claim,
      at,
      maxLifespan,
    );
    turn.assertOwned();
    search.name = draft.metadata.name;
    try {
      return { handle: await handles.create(draft, turn.call), at };
    } catch (error) {
      if (!isAlreadyExists(error)) throw error;
      const live = await handles.read(draft.metadata, turn.call);
      if (live && !isTerminating(live) && recordedClaimUid(names, live) === claim.metadata.uid) return { handle: live };
      search.name = undefined;
    }
  }
}
