// Finds an unbound claim a handle: its own earlier one, the best warm one, or a new one (C20).
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { wholeSeconds } from '../../protocols/api/time.js';
import { isAlreadyExists } from '../../protocols/kubernetes/errors.js';
import { isTerminating, keyOf } from '../../protocols/kubernetes/object.js';
import type { Snapshot } from '../../protocols/messages/claim.js';
import { Bind, Prepare, type BindReply } from '../../protocols/messages/handle.js';
import { Refusal } from '../../protocols/messages/message.js';
import {
  Match,
  Withdraw,
  type MatchReply,
  type Miss,
  type Offer,
  type Wish,
} from '../../protocols/messages/supervisor.js';
import { mayResume, recordedClaimUid, wasRestored } from '../rules/handle/pairing.js';
import { drawHandleName } from '../rules/handle/spec.js';
import { SUPERVISOR_HOME } from '../../protocols/messages/shard-keys.js';
import type { Installation } from '../replica/replica.js';
import { Problem } from '../rules/problems.js';
import type { Context } from '../rules/provider/context.js';
import type { ClaimMemory, ClaimTurn } from './memory.js';
import { handleFor } from '../rules/claim/request.js';

export interface Found {
  readonly handle: Handle;
  readonly states?: Snapshot['states'];
  /** The binding time, unless an earlier attempt bound it. */
  readonly at?: number;
  /** Why it had to be built. */
  readonly miss?: Miss;
}

/** A long run of refusals means that the supervisor's watch is behind. Let it catch up. */
const MAX_OFFERS_PER_PASS = 32;

/** In a burst a bind queues behind those of every replica. An owner that dies is noticed sooner than this. */
const BIND_TIMEOUT_MS = 8000;

/** Among more new claims than this no processor is idle, and working ahead would only add a message. */
const PREPARES_AMONG = 4;

const TOO_LARGE: Miss = {
  reason: 'TooLarge',
  message: 'the claim is too large to send to another replica for matching',
};

/** A live handle that is already bound to this claim, as after a crash or a restore without status (C21). */
export async function earlierHandle(installation: Installation, turn: ClaimTurn): Promise<Handle | undefined> {
  const { names, handles, handlesByClaim, kernel } = installation;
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
  for (const { metadata } of candidates) {
    const live = await handles.read(metadata, turn.call);
    if (isTheOne(live)) return live;
  }
  return undefined;
}

/** Gives up the reservation or the place in line, if there may be one. */
export function withdraw({ kernel }: Installation, memory: ClaimMemory, uid: string): void {
  if (!memory.search?.hasAsked) return;
  memory.search.hasAsked = false;
  kernel.cluster.tell(Withdraw, SUPERVISOR_HOME, { uid });
}

/** Asks the supervisor, unless an earlier attempt is still open. A match that times out is not "no match". */
export async function match({ kernel }: Installation, turn: ClaimTurn, wish: Wish): Promise<MatchReply> {
  const search = (turn.memory.search ??= {});
  if (search.offer) return { offer: search.offer };
  if (search.name) return { miss: { reason: 'NoUnboundHandles', message: 'there was none when its creation began' } };
  search.hasAsked = true;
  return kernel.cluster.ask(Match, SUPERVISOR_HOME, wish).catch((error: unknown) => {
    if (error instanceof Refusal && error.reason === 'oversized') return { miss: TOO_LARGE };
    throw error;
  });
}

/** Lets the handle on offer work ahead. */
export function announceBind({ kernel, rush, now }: Installation, offer: Offer, claim: Claim, { entries }: Wish): void {
  const { name, uid, home } = offer;
  if (rush.unanswered <= PREPARES_AMONG)
    kernel.cluster.tell(Prepare, home, { name, uid, claim, entries, at: wholeSeconds(now) });
}

/** Follows the supervisor's answers until a handle is bound, or there is none and the claim is to wait. */
export async function obtainHandle(
  installation: Installation,
  turn: ClaimTurn,
  context: Context,
  { claim, wish, first }: { claim: Claim; wish: Wish; first: MatchReply },
): Promise<Found | Miss> {
  const search = (turn.memory.search ??= {});
  let answer = first;
  for (let offers = 0; answer.offer; offers++) {
    if (offers >= MAX_OFFERS_PER_PASS) throw new Refusal('busy', 'Every handle on offer has been taken already');
    const at = wholeSeconds(installation.now);
    const offer = (search.offer = answer.offer);
    const reply = await askToBind(installation, turn, offer, claim, wish, at);
    if (reply.outcome === 'bound') return { ...reply, at: reply.states ? at : undefined };
    if (reply.outcome === 'failed' && reply.canRetry) throw new Problem(reply.reason, reply.message, true);
    search.offer = undefined;
    if (reply.outcome === 'failed') throw new Problem(reply.reason, reply.message);
    answer =
      reply.outcome === 'oversized'
        ? { miss: TOO_LARGE }
        : await match(installation, turn, { ...wish, refused: offer.name });
  }
  const { miss } = answer;
  if (!search.hasCountedMiss) installation.instruments.misses.inc({ reason: miss.reason });
  search.hasCountedMiss = true;
  if (wish.waits && !search.name) return miss;
  return { ...(await createHandle(installation, turn, context, claim, wish)), miss };
}

async function askToBind(
  { handles, kernel, names }: Installation,
  turn: ClaimTurn,
  { name, uid, home }: Offer,
  claim: Claim,
  { entries }: Wish,
  at: number,
): Promise<BindReply | { outcome: 'oversized' }> {
  const address = { name, namespace: names.namespace };
  turn.assertOwned();
  try {
    return await handles.adopt(
      keyOf(address),
      () => kernel.cluster.ask(Bind, home, { name, uid, claim, entries, at }, { timeoutMs: BIND_TIMEOUT_MS }),
      (reply) => (reply.outcome === 'bound' ? reply.handle : undefined),
    );
  } catch (error) {
    if (!(error instanceof Refusal) || error.reason === 'no-route' || error.reason === 'busy') throw error;
    const live = await handles.read(address, turn.call);
    if (live?.metadata.uid !== uid || isTerminating(live)) return { outcome: 'refused' };
    if (recordedClaimUid(names, live) === claim.metadata.uid) return { outcome: 'bound', handle: live };
    if (live.spec.resourceClaim) return { outcome: 'refused' };
    if (error.reason === 'oversized') return { outcome: 'oversized' };
    throw error;
  }
}

async function createHandle(
  installation: Installation,
  turn: ClaimTurn,
  context: Context,
  claim: Claim,
  wish: Wish,
): Promise<Found> {
  const { handles, names, kernel } = installation;
  const search = (turn.memory.search ??= {});
  for (;;) {
    const at = wholeSeconds(installation.now);
    const draft = handleFor(context, claim, wish.entries, search.name ?? drawHandleName(kernel.runtime.random), at);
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
