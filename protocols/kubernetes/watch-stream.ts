// One connection of a watch: frames its lines (R63), and ends it when it falls silent or outlives its time (R66).
import type { Timer } from '../runtime/clock.js';
import type { Runtime } from '../runtime/runtime.js';
import type { ResourceInfo, Scope } from './api.js';
import type { ApiError } from './errors.js';
import { subjectOf } from './listing.js';
import type { KubernetesObject } from './object.js';
import { collectionPath } from './paths.js';
import { garbled, parse, received, refusalOf, silenceOf } from './replies.js';
import type { Sender } from './sender.js';
import { TransportError } from './transport.js';

export type EventType = 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';

/** `closed` is a clean end before the agreed time, as when a CRD is edited or the server shuts down. */
export type Ending = 'timeout' | 'closed' | 'silent' | 'stopped';

export interface StreamPlan<T> {
  readonly info: ResourceInfo;
  readonly scope: Scope;
  readonly resourceVersion: string;
  readonly idleMs: number;
  readonly signal: AbortSignal;
  opened(): void;
  event(type: EventType, object: T): void;
}

const EVENT_TYPES: readonly unknown[] = ['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK'];
const SHORTEST_TIMEOUT_SECONDS = 300;
const TIMEOUT_SLACK_MS = 5000;
/** Many times the largest object that etcd stores. */
const LONGEST_LINE = 2 ** 25;

export function streamEvents<T extends KubernetesObject>(
  sender: Sender,
  { clock, random }: Runtime,
  plan: StreamPlan<T>,
): Promise<Ending> {
  const { info, scope, resourceVersion, idleMs, signal } = plan;
  if (signal.aborted) return Promise.resolve('stopped');
  const subject = subjectOf('watch', info, scope.namespace);
  const path = collectionPath(info, scope.namespace);
  const timeoutSeconds = Math.floor(SHORTEST_TIMEOUT_SECONDS * (1 + random.fraction()));
  const query = {
    watch: 'true',
    allowWatchBookmarks: 'true',
    resourceVersion,
    timeoutSeconds: String(timeoutSeconds),
    labelSelector: scope.labelSelector,
    fieldSelector: scope.fieldSelector,
  };

  return new Promise((resolve, reject) => {
    const sentAt = clock.monotonic();
    const endsAt = sentAt + timeoutSeconds * 1000;
    let [partial, heardAt, isOpen, isOver] = ['', 0, false, false];
    let timer: Timer = clock.after(Math.min(sender.timeoutMs, idleMs), () => {
      sender.transport.closeIdle();
      failed(new TransportError('no answer in time'));
    });

    function end(outcome: Ending | ApiError): void {
      isOver = true;
      timer.cancel();
      exchange.cancel();
      signal.removeEventListener('abort', stop);
      if (typeof outcome === 'string') resolve(outcome);
      else reject(outcome);
    }
    function stop(): void {
      end('stopped');
    }
    function failed(error: TransportError): void {
      if (!isOpen) sender.count(subject, 0);
      end(silenceOf(subject, error));
    }
    // One timer that looks at when data last came is cheaper than a new timer for every chunk.
    function checkPulse(): void {
      const [silentIn, overdueIn] = [heardAt + idleMs, endsAt + TIMEOUT_SLACK_MS].map((at) => at - clock.monotonic());
      if (silentIn! < 1) {
        sender.transport.closeIdle();
        end('silent');
      } else if (overdueIn! < 1) end('timeout');
      else timer = clock.after(Math.min(silentIn!, overdueIn!), checkPulse);
    }
    function take(line: string): void {
      const { type, object } = (parse(line) ?? {}) as { type?: string; object?: { code?: number; metadata?: object } };
      if (type === 'ERROR') end(refusalOf(subject, { code: object?.code ?? 500, body: JSON.stringify(object ?? {}) }));
      else if (!type || typeof object?.metadata !== 'object' || !object.metadata) end(garbled(subject));
      else if (EVENT_TYPES.includes(type)) plan.event(type as EventType, received<T>(object, info, subject));
    }

    signal.addEventListener('abort', stop);
    const exchange = sender.transport.stream(
      { method: 'GET', path, query },
      {
        failed,
        answered(response) {
          sender.count(subject, response.code);
          end(refusalOf(subject, response));
        },
        opened(date) {
          sender.count(subject, 200);
          sender.noteDate(date, sentAt);
          [isOpen, heardAt] = [true, clock.monotonic()];
          timer.cancel();
          checkPulse();
          plan.opened();
        },
        data(text) {
          heardAt = clock.monotonic();
          let from = 0;
          for (let to = text.indexOf('\n'); to >= 0 && !isOver; to = text.indexOf('\n', from)) {
            const line = partial + text.slice(from, to);
            [partial, from] = ['', to + 1];
            if (line.trim()) take(line);
          }
          partial += text.slice(from);
          if (partial.length > LONGEST_LINE) end(garbled(subject));
        },
        ended: () => end(clock.monotonic() < endsAt - TIMEOUT_SLACK_MS ? 'closed' : 'timeout'),
      },
    );
  });
}
