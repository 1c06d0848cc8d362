import type { WatchSink } from '../../../protocols/kubernetes/api.js';
import { KubernetesClient, type ClientOptions } from '../../../protocols/kubernetes/client.js';
import type { ApiError } from '../../../protocols/kubernetes/errors.js';
import { MemoryApiServer, type MemoryApiOptions } from '../../../protocols/testing/api/server.js';
import type { HttpRequest, StreamListener, Transport } from '../../../protocols/kubernetes/transport.js';
import { silentLogger } from '../../../protocols/runtime/log.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';
import type { Metrics } from '../../../protocols/runtime/metrics.js';
import { seededRandom } from '../../../protocols/runtime/random.js';

export const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
export const NAMESPACE = { apiVersion: 'v1', kind: 'Namespace' };
export const WIDGET = { apiVersion: 'example.com/v1', kind: 'Widget' };

export const widget = (name: string, metadata = {}): any => ({
  ...WIDGET,
  metadata: { name, namespace: 'default', ...metadata },
});
export const at = (name: string) => ({ ...WIDGET, name, namespace: 'default' });

/** The error of a call that must fail. */
export const failure = (call: Promise<unknown>): Promise<ApiError> =>
  call.then(
    (result) => Promise.reject(new Error(`It succeeded with ${JSON.stringify(result)?.slice(0, 400)}`)),
    (error) => error,
  );

/** A sink that keeps a copy of the collection, and a note of each call. */
export class Mirror implements WatchSink<any> {
  readonly objects = new Map<string, any>();
  readonly calls: string[] = [];
  readonly events: any[] = [];
  error: ApiError | undefined;

  get names() {
    return [...this.objects.keys()].sort();
  }

  listing() {
    this.calls.push('listing');
  }

  listed(items: any[]) {
    this.calls.push(`listed ${items.length}`);
    this.objects.clear();
    for (const item of items) this.objects.set(item.metadata.name, item);
  }

  changed(type: string, object: any) {
    this.calls.push(`${type} ${object.metadata.name}`);
    this.events.push(object);
    if (type === 'DELETED') this.objects.delete(object.metadata.name);
    else this.objects.set(object.metadata.name, object);
  }

  trouble(error: ApiError | undefined) {
    this.calls.push(error ? `trouble ${error.reason}` : 'recovered');
    this.error = error;
  }
}

/** A client on the in-memory API and a manual clock. `script` can take any request over, by returning true. */
export function setUp(options: ClientOptions & Partial<MemoryApiOptions> & { seed?: number } = {}) {
  const [clock, random] = [new ManualClock(), seededRandom(options.seed ?? 1)];
  const server = new MemoryApiServer({ clock, random, ...options });
  server.define(WIDGET);
  const line = server.transport();
  const wire = {
    sent: [] as (HttpRequest & { at: number })[],
    script: (_request: HttpRequest, _listener: StreamListener): boolean => false,
  };
  const through = (method: 'request' | 'stream') => (request: HttpRequest, listener: any) => {
    wire.sent.push({ ...request, at: clock.monotonic() });
    return wire.script(request, listener) ? { cancel() {} } : line[method](request, listener);
  };
  const transport: Transport = { request: through('request'), stream: through('stream'), closeIdle() {} };
  const counted: string[] = [];
  const gauges = new Map<string, () => number>();
  const note = (name: string) => (labels: object) => void counted.push(`${name} ${Object.values(labels).join(' ')}`);
  const metrics: Metrics = {
    counter: ({ name }) => ({ inc: note(name) }),
    histogram: ({ name }) => ({ observe: note(name) }),
    gauge: ({ name }, read) => void gauges.set(name, () => [...read()][0]![1]),
  };
  const api = new KubernetesClient(transport, { clock, random, log: silentLogger, metrics }, options);
  /** Lets time pass for a call that waits. */
  const within = async <T>(ms: number, call: Promise<T>): Promise<T> => {
    const late = Promise.reject(new Error(`Not settled within ${ms} ms`));
    for (const each of [call, late]) each.catch(() => undefined);
    await clock.advance(ms);
    return Promise.race([call, late]);
  };
  return { clock, random, server, line, wire, api, counted, gauges, within };
}
