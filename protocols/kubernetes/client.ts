// The Kubernetes API over any transport. Bodies go out exactly as given: nothing here knows any kind's fields.
import type { PatchOperation } from '../json/diff.js';
import { valueAt } from '../json/pointer.js';
import { isObject, type JsonObject } from '../json/value.js';
import { messageOf } from '../runtime/log.js';
import type { Runtime } from '../runtime/runtime.js';
import type {
  ApplyOptions,
  CallOptions,
  CreateOptions,
  DeleteOptions,
  KubernetesApi,
  ListOptions,
  ReachabilitySink,
  ResourceInfo,
  Scope,
  Watch,
  WatchSink,
  WriteOptions,
} from './api.js';
import { Discovery } from './discovery.js';
import { ApiError, isNotFound } from './errors.js';
import { listPages, subjectOf } from './listing.js';
import { USER_AGENT, type FieldManager } from './managed-fields.js';
import type { Draft, Kind, KubernetesObject, Metadata, ObjectReference } from './object.js';
import { groupVersionPath, homePath, objectPath, segment } from './paths.js';
import { Reachability } from './reachability.js';
import { received, type Verb } from './replies.js';
import { Sender, type QueuedRequest, type SenderOptions } from './sender.js';
import type { Transport } from './transport.js';
import { Watcher, type WatcherParts } from './watcher.js';

export interface ClientOptions extends SenderOptions {
  /** A watch that has sent nothing for this long is reconnected: 70 s unless given (R66). */
  readonly watchIdleMs?: number;
}

/** A call about one object. */
interface Call extends Pick<QueuedRequest, 'body' | 'latestBody' | 'contentType' | 'query'> {
  readonly verb: keyof typeof METHODS & Verb;
  readonly repeatable: boolean;
}

const METHODS = { get: 'GET', create: 'POST', update: 'PUT', patch: 'PATCH', delete: 'DELETE' } as const;

export class KubernetesClient implements KubernetesApi {
  readonly #sender: Sender;
  readonly #discovery: Discovery;
  readonly #parts: WatcherParts;
  readonly #watches = new Set<Watch>();
  #closed = false;

  constructor(transport: Transport, runtime: Runtime, options: ClientOptions = {}) {
    const sender = (this.#sender = new Sender(transport, runtime, options));
    const discovery = (this.#discovery = new Discovery(sender, runtime.clock));
    const restarts = runtime.metrics.counter({
      name: 'poolkeeper_watch_restarts_total',
      help: 'Watches that were started again, by reason: timeout, closed, silent, expired or error.',
      labels: ['kind', 'reason'],
    });
    this.#parts = { sender, discovery, runtime, restarts, idleMs: options.watchIdleMs ?? 70_000 };
  }

  resolve(kind: Kind, options: CallOptions = {}): Promise<ResourceInfo> {
    return this.#sender.retrying({ ...options, repeatable: true }, () => this.#discovery.resolve(kind));
  }

  otherVersionOf(kind: Kind, options: CallOptions = {}): Promise<Kind | undefined> {
    return this.#sender.retrying({ ...options, repeatable: true }, () => this.#discovery.otherVersionOf(kind));
  }

  isGoing(kind: Kind, options: CallOptions = {}): Promise<boolean> {
    return this.#sender.retrying({ ...options, repeatable: true }, () => this.#discovery.isGoing(kind));
  }

  get<T extends KubernetesObject>(reference: ObjectReference, options: CallOptions = {}): Promise<T | undefined> {
    return this.#call<T>(reference, { verb: 'get', repeatable: true }, options).catch(absentIfNotFound);
  }

  async list<T extends KubernetesObject>(kind: Kind, scope: Scope = {}, options: ListOptions<T> = {}): Promise<T[]> {
    const { items } = await this.#sender.retrying({ ...options, repeatable: true }, () =>
      this.#discovery.using(kind, (info) => listPages<T>(this.#sender, info, scope, options)),
    );
    return items;
  }

  async create<T extends KubernetesObject>(object: Draft<T>, options: CreateOptions<T> = {}): Promise<T> {
    const reference = addressOf(object as Draft);
    const isGenerated = !reference.name && Boolean(object.metadata.generateName);
    // Reviews, such as SelfSubjectAccessReview, have no name at all.
    if (!isGenerated && reference.name !== undefined) segment('name', reference.name);
    const { atSending } = options;
    const latestBody =
      atSending &&
      ((): string | undefined => {
        const latest = atSending(object);
        return latest && encode(latest);
      });
    return this.#call(
      reference,
      { verb: 'create', body: encode(object), latestBody, repeatable: !isGenerated },
      options,
    );
  }

  async replace<T extends KubernetesObject>(object: T, options: WriteOptions = {}): Promise<T> {
    const reference = addressOf(object);
    const repeatable = Boolean(object.metadata.resourceVersion);
    return this.#call(reference, { verb: 'update', body: encode(object), repeatable }, options);
  }

  async patch<T extends KubernetesObject>(
    reference: ObjectReference,
    patch: JsonObject | readonly PatchOperation[],
    options: WriteOptions = {},
  ): Promise<T> {
    const contentType = Array.isArray(patch) ? 'application/json-patch+json' : 'application/merge-patch+json';
    const call = { verb: 'patch', body: encode(patch), contentType, repeatable: isGuarded(patch) } as const;
    return this.#call(reference, call, options);
  }

  async apply<T extends KubernetesObject>(object: Draft<T>, options: ApplyOptions = {}): Promise<T> {
    const { fieldManager = USER_AGENT, force } = options;
    const query = { fieldManager, force: force ? 'true' : undefined };
    const repeatable = Boolean((object.metadata as Partial<Metadata> | undefined)?.resourceVersion);
    const contentType = 'application/apply-patch+yaml';
    const call = { verb: 'patch', body: encodeAsYaml(object), contentType, query, repeatable } as const;
    return this.#call(addressOf(object as Draft), call, options);
  }

  async delete<T extends KubernetesObject>(
    reference: ObjectReference,
    options: DeleteOptions = {},
  ): Promise<T | undefined> {
    const { uid, resourceVersion, propagationPolicy = 'Background' } = options;
    const preconditions = { uid, resourceVersion };
    const body = encode({ apiVersion: 'v1', kind: 'DeleteOptions', propagationPolicy, preconditions });
    const call = { verb: 'delete', body, repeatable: true } as const;
    const answer = await this.#call<T>(reference, call, options).catch(absentIfNotFound);
    return answer && lingers(answer.metadata) ? answer : undefined;
  }

  /** The kind's schema as the server publishes it, which any user may read. Undefined if it publishes none. */
  async schemaOf({ apiVersion, kind }: Kind): Promise<JsonObject | undefined> {
    const request = { method: 'GET', path: `/openapi/v3${groupVersionPath(apiVersion)}` } as const;
    const document = await this.#sender.send({ verb: 'get', resource: 'discovery' }, request, {}).catch(() => ({}));
    const schemas = valueAt(document as JsonObject, '/components/schemas');
    const schema = Object.entries(isObject(schemas) ? schemas : {}).find(([name]) => name.endsWith(`.${kind}`))?.[1];
    return isObject(schema) ? schema : undefined;
  }

  watch<T extends KubernetesObject>(kind: Kind, scope: Scope, sink: WatchSink<T>): Watch {
    const watch: Watch = new Watcher(this.#parts, kind, scope, sink, () => this.#watches.delete(watch));
    this.#watches.add(watch);
    if (this.#closed) watch.stop();
    return watch;
  }

  watchReachability(sink: ReachabilitySink): Watch {
    const watch: Watch = new Reachability(this.#sender, this.#parts.runtime.clock, sink, {
      regained: () => this.#watches.forEach((each) => each.reconnect?.()),
      stopped: () => this.#watches.delete(watch),
    });
    this.#watches.add(watch);
    if (this.#closed) watch.stop();
    return watch;
  }

  /** Stops all watches, fails every call under way as `Aborted`, and leaves no timer or connection behind. */
  close(): void {
    this.#closed = true;
    for (const watch of this.#watches) watch.stop();
    this.#sender.close();
  }

  #call<T extends KubernetesObject>(reference: ObjectReference, call: Call, options: ApplyOptions): Promise<T> {
    const { verb, body, latestBody, contentType, repeatable } = call;
    const { name, namespace } = reference;
    const { subresource, signal } = options;
    const query = options.dryRun ? { ...call.query, dryRun: 'All' } : call.query;
    const attempt = async (info: ResourceInfo): Promise<T> => {
      const subject = subjectOf(verb, info, namespace, subresource);
      const path = verb === 'create' ? homePath(info, namespace) : objectPath(info, namespace, name, subresource);
      const answer = await this.#sender.send(
        subject,
        { method: METHODS[verb], path, query, body, latestBody, contentType },
        options,
      );
      options.onManagers?.((answer as { metadata?: { managedFields?: FieldManager[] } }).metadata?.managedFields ?? []);
      return received<T>(answer, info, subject);
    };
    return this.#sender.retrying({ signal, repeatable }, () => this.#discovery.using(reference, attempt, subresource));
  }
}

function addressOf({ apiVersion, kind, metadata }: Draft): ObjectReference {
  if (typeof metadata !== 'object' || !metadata) throw new ApiError(`The ${kind} has no metadata`, 400, 'BadRequest');
  return { apiVersion, kind, name: metadata.name!, namespace: metadata.namespace ?? undefined };
}

function encode(body: unknown): string {
  try {
    return JSON.stringify(body);
  } catch (error) {
    throw new ApiError(`The body cannot be written as JSON: ${messageOf(error)}`, 400, 'BadRequest');
  }
}

/** The server reads an apply as YAML, in which these characters are line breaks or not allowed unless escaped. */
function encodeAsYaml(body: unknown): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return encode(body).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escape);
}

function isGuarded(patch: JsonObject | readonly PatchOperation[]): boolean {
  if (isObject(patch)) return isObject(patch.metadata) && Boolean(patch.metadata.resourceVersion);
  return patch.some(({ op, path }) => path === '/metadata/resourceVersion' && op !== 'remove');
}

/** Some kinds answer a completed delete with the object, and a Pod even with its deletionTimestamp set. */
function lingers(metadata: Metadata & { deletionGracePeriodSeconds?: number }): boolean {
  if (!metadata.deletionTimestamp) return false;
  return Boolean(metadata.finalizers?.length) || metadata.deletionGracePeriodSeconds !== 0;
}

function absentIfNotFound(error: unknown): undefined {
  if (!isNotFound(error)) throw error;
  return undefined;
}
