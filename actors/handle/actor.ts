// Each handle's actor: what wakes it, and which messages it answers.
import type { Claim } from '../../protocols/api/resources.js';
import { equal } from '../../protocols/json/value.js';
import { isTerminating } from '../../protocols/kubernetes/object.js';
import { Bind, CorrectEnd, Look, Prepare, Update } from '../../protocols/messages/handle.js';
import { Refusal } from '../../protocols/messages/message.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { ManagedObjects } from '../replica/managed-objects.js';
import type { CachedHandle, Replica } from '../replica/replica.js';
import { Requesters } from '../replica/requesters.js';
import { Problem } from '../rules/problems.js';
import { cleanUp } from './clean-up.js';
import type { HandleMemory, HandleTurn } from './memory.js';
import { bind, correctEnd, prepare, replyOfBound, update } from './messages.js';
import { manage } from './reconcile.js';
import type { HandleServices } from './services.js';

export function addHandles(replica: Replica, objects: ManagedObjects): void {
  const { kernel, names, settings, instruments, handles, claims, pools, providers } = replica;
  const { group } = kernel;
  const requesters = new Requesters(kernel.api, kernel.runtime.clock, settings.refreshIntervalMs);
  const services: HandleServices = { replica, objects, requesters };

  const controller = kernel.controller({
    store: handles,
    limiter: replica.reconciles,
    needs: [claims, pools, providers],
    shardKey: ({ digest }) => digest.shardKey,
    flow: ({ digest }) => digest.claim?.split('/')[0] ?? digest.shardKey,
    priority: ({ digest }) => (digest.claim ? 'normal' : 'background'),
    intervalMs: settings.handlesIntervalMs,
    memory: (): HandleMemory => ({ providers: [], entries: [] }),
    describe: (error) => (error instanceof Problem ? error.detail : messageOf(error)),
    reconcile: async (turn: HandleTurn) => {
      turn.memory.prepared = undefined;
      if (names.isIgnored(turn.object)) return;
      if (isTerminating(turn.object))
        await instruments.timed('ResourceHandle', 'handle_delete', () => cleanUp(services, turn));
      else await instruments.timed('ResourceHandle', 'manage', () => manage(services, turn));
    },
  });

  replica.wakeOnProviderChange(controller);
  claims.subscribe(({ key, before, after }) => {
    if (!group.owns((after ?? before)!.digest.shardKey) || !concernsHandle(before?.object, after?.object)) return;
    for (const handle of replica.handlesByClaim.find(key)) controller.wake(handle.key);
  });
  objects.listener = {
    changed: ({ key }, author) => author !== controller.memoryOf(key) && controller.wake(key),
    coverageChanged: (isAffected) => controller.wakeWhere((_, cached) => isAffected(cached)),
  };

  function addressee({ name, uid }: { name: string; uid: string }): CachedHandle {
    const cached = handles.entry(replica.key(name));
    if (cached?.uid !== uid) throw new Refusal('not-here', `ResourceHandle ${name} is not known here`);
    return cached;
  }

  /** A change that a message makes wakes no reconcile by itself, since the actor made it. */
  async function change<Reply>(
    address: { name: string; uid: string },
    work: (turn: HandleTurn) => Promise<Reply>,
  ): Promise<Reply> {
    const { key } = addressee(address);
    const reply = await controller.request(key, work);
    controller.wake(key);
    return reply;
  }

  group.serve(Bind, (request) => {
    const { digest, object } = addressee(request);
    if (digest.claim) return replyOfBound(services, object, request);
    return change(request, (turn) => bind(services, turn, request));
  });
  group.serve(Prepare, (request) =>
    controller.request(addressee(request).key, async (turn) => prepare(services, turn, request)),
  );
  group.serve(Update, (request) => change(request, (turn) => update(services, turn, request)));
  group.serve(CorrectEnd, (request) => change(request, (turn) => correctEnd(services, turn, request.end)));
  group.serve(Look, (request) => controller.wake(addressee(request).key));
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
