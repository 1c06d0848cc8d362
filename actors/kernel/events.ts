// Posts Kubernetes events from a bounded background queue, so that they never delay or fail a reconcile (R45, R46).
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';
import { isNamespaceTerminating } from '../../protocols/kubernetes/errors.js';
import { referenceTo, type Draft, type KubernetesObject } from '../../protocols/kubernetes/object.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import { cutMiddle } from '../../protocols/runtime/text.js';

export interface ObjectEvent {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
  readonly action?: string;
  readonly related?: KubernetesObject;
  readonly annotations?: Record<string, string>;
}

export interface Reporter {
  readonly component: string;
  readonly instance: string;
  /** Core `v1` unless given. */
  readonly apiVersion?: 'v1' | 'events.k8s.io/v1';
}

const MAX_QUEUED = 2000;
const MAX_MESSAGE_BYTES = 1024;
const WINDOW_MS = 60_000;
const MAX_PER_OBJECT_AND_WINDOW = 30;

export class EventRecorder {
  readonly #api: KubernetesApi;
  readonly #runtime: Runtime;
  readonly #reporter: Reporter;
  readonly #posting = new Set<Promise<void>>();
  /** By uid, for the current window. */
  #recent = new Map<string, { count: number; last: string }>();
  #windowEnd = -Infinity;

  constructor(api: KubernetesApi, runtime: Runtime, reporter: Reporter) {
    this.#api = api;
    this.#runtime = runtime;
    this.#reporter = reporter;
  }

  post(about: KubernetesObject, event: ObjectEvent, reporter = this.#reporter): void {
    if (about.kind === 'Event' || this.#posting.size >= MAX_QUEUED || !this.#admits(about, event)) return;
    const posting: Promise<void> = this.#api
      .create(draftOf(about, event, reporter, this.#runtime.clock.now()), { priority: 'background', flow: 'events' })
      .then(
        () => undefined,
        (error) => {
          const level = isNamespaceTerminating(error) ? 'debug' : 'warn';
          this.#runtime.log[level]({ object: referenceTo(about) }, `Could not post an event: ${messageOf(error)}`);
        },
      )
      .finally(() => this.#posting.delete(posting));
    this.#posting.add(posting);
  }

  async flush(): Promise<void> {
    await Promise.all(this.#posting);
  }

  /** Drops an immediate repeat, and whatever an object says beyond its share of the window. */
  #admits({ metadata: { uid } }: KubernetesObject, { type, reason, message }: ObjectEvent): boolean {
    const now = this.#runtime.clock.monotonic();
    if (now >= this.#windowEnd) [this.#recent, this.#windowEnd] = [new Map(), now + WINDOW_MS];
    const { count = 0, last } = this.#recent.get(uid) ?? {};
    const text = `${type} ${reason} ${message}`;
    if (text === last || count >= MAX_PER_OBJECT_AND_WINDOW) return false;
    this.#recent.set(uid, { count: count + 1, last: text });
    return true;
  }
}

function draftOf(about: KubernetesObject, event: ObjectEvent, reporter: Reporter, now: number): Draft {
  const identify = (object: KubernetesObject): object => ({ ...referenceTo(object), uid: object.metadata.uid });
  const { apiVersion = 'v1', component, instance } = reporter;
  const message = cutMiddle(event.message, MAX_MESSAGE_BYTES);
  // Some kinds allow names that an event may not have.
  const prefix = about.metadata.name
    .toLowerCase()
    .replace(/[^a-z0-9.-]/g, '-')
    .replace(/^[.-]+/, '');
  return {
    apiVersion,
    kind: 'Event',
    metadata: {
      generateName: `${prefix.slice(0, 200) || 'event'}-`,
      namespace: about.metadata.namespace ?? 'default',
      annotations: event.annotations,
    },
    ...{
      type: event.type,
      reason: event.reason,
      action: event.action ?? 'Reconcile',
      eventTime: new Date(now).toISOString().replace('Z', '000Z'),
      related: event.related && identify(event.related),
      reportingInstance: instance.slice(0, 128),
    },
    ...(apiVersion === 'v1'
      ? { involvedObject: identify(about), message, reportingComponent: component }
      : { regarding: identify(about), note: message, reportingController: component }),
  };
}
