// Each handle's actor: what wakes it, and which messages it answers.
import type { Claim } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import { equal } from '../../protocols/json/value.js';
import { isTerminating, keyOf, type Kind } from '../../protocols/kubernetes/object.js';
import { Bind, CorrectEnd, Look, Prepare, SetEnd, Update } from '../../protocols/messages/handle.js';
import { Refusal } from '../../protocols/messages/message.js';
import { keepLatest, receive } from '../kernel/controller-options.js';
import { watch } from '../kernel/watch.js';
import { belongingOfHandle } from '../replica/belonging.js';
import type { CachedHandle } from '../replica/digests.js';
import { parseReferenceKey } from '../replica/reference-keys.js';
import type { Replica } from '../replica/replica.js';
import { WholeClaims } from '../replica/whole-claims.js';
import { maskedMessage } from '../rules/explain/masking.js';
import { recordedClaimUid, vanishedUntil } from '../rules/handle/pairing.js';
import { detailOf } from '../rules/problems.js';
import { cleanUp } from './clean-up.js';
import { ClaimVanished } from './ending.js';
import type { HandleMemory, HandleTurn } from './memory.js';
import { bind, correctEnd, replyOfBound, update } from './messages.js';
import { reconcile } from './reconcile.js';

/** The timer for a handle's end can fire a little before the clock shows that time. */
const EARLY_MS = 1000;

export function addHandles(replica: Replica): void {
  const { kernel, names, settings, instruments, handles, claims, pools, providers, objects } = replica;

  function addressee({ name, uid }: { name: string; uid: string }): CachedHandle {
    const cached = handles.entry(replica.key(name));
    if (cached?.uid !== uid) throw new Refusal('not-here', `ResourceHandle ${name} is not known here`);
    return cached;
  }
  const to = (address: { name: string; uid: string }): string => addressee(address).key;

  const wholeClaims = new WholeClaims(claims);
  const stuck = new Set<string>();
  const help = 'Handles whose objects have not gone within their deletion.timeout';
  kernel.runtime.metrics.gauge({ name: 'poolkeeper_deletions_stuck', help, labels: [] }, () => [[{}, stuck.size]]);

  kernel.controller({
    for: handles,
    owns: [watch(objects.changes, (change) => change.handles.map(({ key }) => key))],
    watches: [
      replica.watchProviders(),
      ...replica.access.watches(),
      watch(claims, ({ key, before, after }) => {
        const isOurs = kernel.group.owns((after ?? before)!.digest.shardKey);
        return (
          isOurs &&
          concernsHandle(before?.object, after?.object) &&
          replica.handlesByClaim.find(key).map((handle) => handle.key)
        );
      }),
      watch(claims.lastStates, (claim) => {
        const until = vanishedUntil(names, claim);
        if (until === undefined || until <= replica.now) return undefined;
        return replica.handlesByClaim
          .find(keyOf(claim.metadata))
          .filter(({ object }) => recordedClaimUid(names, object) === claim.metadata.uid)
          .map(({ key }) => ({ key, type: ClaimVanished, body: until }));
      }),
      // A handle from a backup that is older than its binding learns of its claim once that is seen to lack it.
      watch(claims, ({ before, after }) => {
        const named = !before && after?.digest.handle ? handles.entry(replica.key(after.digest.handle)) : undefined;
        return named?.digest.claim === undefined && named?.key;
      }),
      watch(objects.coverage, (kind) => ({ where: (handle: CachedHandle) => hasObjectOf(handle, kind) })),
    ],
    receives: [
      receive(Bind, {
        to,
        // A bound handle has moved to its claim's replica, so there may be no actor here to say so.
        shortcut: (request) => replyOfBound(replica, addressee(request).object, request),
        handle: (turn: HandleTurn, request) => bind(replica, turn, request),
      }),
      receive(Update, { to, handle: (turn: HandleTurn, request) => update(replica, turn, request) }),
      receive(SetEnd, {
        to,
        handle: (turn: HandleTurn, request) => update(replica, turn, request, { isEndOnly: true }),
      }),
      receive(CorrectEnd, { to, handle: (turn: HandleTurn, { end }) => correctEnd(replica, turn, end) }),
      receive(Look, { to, merge: keepLatest, handle: (turn: HandleTurn) => turn.requeue() }),
      receive(ClaimVanished, {
        merge: keepLatest,
        handle: (turn: HandleTurn, until) => {
          turn.memory.claimVanishedUntil = until;
          turn.requeue();
        },
      }),
      receive(Prepare, { to, merge: keepLatest, handle: (_: HandleTurn) => undefined }),
    ],
    reconcile: async (turn: HandleTurn) => {
      if (names.isIgnored(turn.object)) return;
      if (isTerminating(turn.object))
        return instruments.timed('ResourceHandle', 'handle_delete', () => cleanUp(replica, turn, stuck));
      return instruments.timed('ResourceHandle', 'manage', () =>
        wholeClaims.ifNeeded(turn.object.spec.resourceClaim, () => reconcile(replica, turn)),
      );
    },
    released: (_, { uid }) => void stuck.delete(uid),
    needs: [claims, pools, providers],
    limiter: replica.reconciles,
    shardKey: ({ digest }) => digest.shardKey,
    mayStart: ({ digest }) => digest.claim === undefined || replica.share.mayStart(digest.shardKey),
    flow: ({ digest }) => digest.claim?.split('/')[0] ?? digest.shardKey,
    priority: ({ digest }) => (digest.claim ? 'normal' : 'background'),
    belongsTo: ({ object }) => belongingOfHandle(object, replica.provider),
    isEnding: ({ object }) =>
      isTerminating(object) || (instantOf(object.spec.lifespan?.end) ?? Infinity) <= replica.now + EARLY_MS,
    intervalMs: settings.handlesIntervalMs,
    // A handle that arrives bound shares the next read of its requester with all that have arrived by then.
    memory: ({ digest }): HandleMemory => ({
      entries: [],
      ...(digest.claim && { requesterMark: replica.requesters.mark() }),
    }),
    describe: detailOf,
    forLog: (message, { spec }) => maskedMessage(message, spec),
  });
}

function hasObjectOf({ digest }: CachedHandle, { apiVersion, kind }: Kind): boolean {
  return digest.references.map(parseReferenceKey).some((one) => one.kind === kind && one.apiVersion === apiVersion);
}

/** Mirroring is left out, or a claim and its handle could wake each other for ever (O12). */
function concernsHandle(before: Claim | undefined, after: Claim | undefined): boolean {
  const essence = ({ metadata, status }: Claim): unknown => [
    metadata.generation,
    metadata.labels,
    metadata.annotations,
    metadata.deletionTimestamp,
    status?.resourceHandle,
    status?.provider?.parameterValues,
  ];
  return !before || !after || !equal(essence(before), essence(after));
}
