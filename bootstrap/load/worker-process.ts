// A worker's side of the talk over NATS: it offers itself, serves one run, and ends.
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';
import { sleep } from '../../protocols/runtime/clock.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import type { Channel } from './channel.js';
import { claimsOn, type OpenClaims } from './claim-client.js';
import { PATIENCE_MS, PROTOCOL, type ClaimRequest, type Hello, type Order } from './remote-workers.js';
import { Worker } from './worker.js';

export interface RemoteWorkerOptions {
  readonly channel: Channel;
  readonly name: string;
  /** Its own way to the cluster. Without one it can serve only the bus target. */
  readonly api?: KubernetesApi;
  /** How long to wait for a coordinator. */
  readonly waitMs: number;
  readonly signal: AbortSignal;
  readonly say: (text: string) => void;
}

const HELLO_MS = 500;
const REQUEST_MS = 30_000;

/** Resolves when it is dismissed. If it is interrupted or the coordinator goes, it deletes its claims and throws. */
export async function work(options: RemoteWorkerOptions, { clock, random }: Runtime): Promise<void> {
  const { channel, name, api, waitMs, signal, say } = options;
  const id = random.hex(8);
  const openClaims: OpenClaims = async (plan, see) => {
    if (plan.site.target === 'bus') return claimsOver(channel, id)(plan, see);
    if (!api) throw new Error('It was started without --context, which the cluster target needs');
    return claimsOn(api)(plan, see);
  };
  const worker = new Worker(name, openClaims, clock);
  let run: string | undefined;
  let isDismissed = false;
  let heardAt = clock.monotonic();

  channel.serve<Order>(`worker.${id}`, (order) => {
    if (!run && order.do === 'hire') say(`Joined run ${(run = String(order.run))}`);
    if (!run || order.run !== run) throw new Error('It is not working for this run');
    heardAt = clock.monotonic();
    if (order.do === 'prepare') return worker.prepare(order.plan);
    if (order.do === 'progress') return worker.progress(order.from);
    if (order.do === 'start' || order.do === 'halt' || order.do === 'stop') return worker[order.do]();
    return (isDismissed ||= order.do === 'dismiss');
  });
  say('Waiting for a coordinator');
  while (!isDismissed && !signal.aborted && clock.monotonic() - heardAt < (run ? PATIENCE_MS : waitMs)) {
    if (!run) channel.tell('hello', { id, name, protocol: PROTOCOL } satisfies Hello);
    await sleep(clock, HELLO_MS, signal);
  }
  await worker.withdraw();
  if (isDismissed) return;
  signal.throwIfAborted();
  throw new Error(run ? `the coordinator of run ${run} has gone` : `no coordinator called within ${waitMs / 1000} s`);
}

function claimsOver(channel: Channel, id: string): OpenClaims {
  return async (plan, see) => {
    const ask = (request: ClaimRequest): Promise<void> => channel.ask(`desk.${plan.site.run}`, request, REQUEST_MS);
    channel.serve(`sighting.${id}`, see);
    await ask({ id, do: 'open', plan });
    return {
      create: (key) => ask({ id, do: 'create', key }),
      delete: (key) => ask({ id, do: 'delete', key }),
      close: () => undefined,
    };
  };
}
