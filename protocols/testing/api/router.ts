// Turns HTTP requests into reads and writes.
import { unescape } from 'node:querystring';
import { isObject, normalise, type JsonObject } from '../../json/value.js';
import type { DeleteOptions } from '../../kubernetes/api.js';
import { ApiError } from '../../kubernetes/errors.js';
import { parse, type Verb } from '../../kubernetes/replies.js';
import type { Exchange, HttpRequest, HttpResponse } from '../../kubernetes/transport.js';
import { Applied } from './apply.js';
import type { Catalogue } from './catalogue.js';
import type { Served } from './kinds.js';
import { jsonPatch, mergePatch } from './patches.js';
import type { Outlet, Reads } from './reads.js';
import { cause, conflict, invalid, notFound, refusal, responseOf, unknownPath } from './refusals.js';
import { scaleOf, withScale } from './scale.js';
import { copyOf, textOf, type Entry, type Store } from './store.js';
import type { Writes } from './writes.js';

/** What a request asks for. */
export interface RequestInfo {
  readonly verb: Verb;
  readonly apiVersion: string;
  /** The plural without its group, or `discovery`. */
  readonly resource: string;
  readonly subresource?: string;
  readonly namespace?: string;
  /** For a create, the name in the body. */
  readonly name?: string;
  readonly dryRun?: true;
  /** The name of the transport that it came by. */
  readonly client: string;
}

export interface Routed {
  readonly info: RequestInfo;
  readonly request: HttpRequest;
  /** Parsed, and consumed by handling the request. */
  readonly body: unknown;
}

const VERBS = { GET: 'get', POST: 'create', PUT: 'update', PATCH: 'patch', DELETE: 'delete' } as const;
export const MOST_BODY_BYTES = 3 * 1024 * 1024;

export function route(request: HttpRequest, client: string): Routed {
  const [, root, ...parts] = request.path.split('/').map((part) => (part.includes('%') ? unescape(part) : part));
  const apiVersion = parts.splice(0, root === 'api' ? 1 : 2).join('/');
  const isScoped = parts[0] === 'namespaces' && parts.length > 2 && parts[2] !== 'status';
  const namespace = isScoped ? parts.splice(0, 2)[1] : undefined;
  const [resource = 'discovery', named, subresource] = parts;
  const body = request.body ? parse(request.body) : undefined;
  let verb: Verb = VERBS[request.method];
  if (verb === 'get' && parts.length === 1)
    verb = ['true', '1'].includes(request.query?.watch ?? '') ? 'watch' : 'list';
  const name = named ?? (isObject(body) && isObject(body.metadata) ? (body.metadata.name as string) : undefined);
  const dryRun = request.query?.dryRun ? { dryRun: true as const } : undefined;
  return { info: { verb, apiVersion, resource, subresource, namespace, name, client, ...dryRun }, request, body };
}

export class Router {
  readonly #applied = new Applied();

  constructor(
    private readonly catalogue: Catalogue,
    private readonly store: Store,
    private readonly reads: Reads,
    private readonly writes: Writes,
  ) {
    store.listeners.add(({ type, entry }) => type === 'DELETED' && this.#applied.forget(entry.object.metadata.uid));
  }

  answer(routed: Routed): HttpResponse {
    return refusing(() => ({ code: routed.info.verb === 'create' ? 201 : 200, body: this.perform(routed) }));
  }

  /** The running watch, or the refusal. */
  watch({ info, request }: Routed, outlet: Outlet): Exchange | HttpResponse {
    return refusing(() => this.reads.watch(this.#served(info), info.namespace, request.query ?? {}, outlet));
  }

  /** The body of the answer. Throws an ApiError. */
  perform(routed: Routed): string {
    const { info, request, body } = routed;
    const { verb, namespace, name = '', subresource } = info;
    if (info.resource === 'discovery') {
      const document = this.catalogue.document(request.path, (served) => this.writes.isGoing(served));
      if (!document) throw unknownPath();
      return JSON.stringify(document);
    }
    const served = this.#served(info);
    if (verb === 'list') return this.reads.list(served, namespace, request.query ?? {});
    if (served.namespaced && !namespace) throw unknownPath();
    if (info.dryRun && verb === 'delete') throw refusal(400, 'the in-memory API does not support dry runs of a delete');
    if (request.body && Buffer.byteLength(request.body) > MOST_BODY_BYTES) {
      throw refusal(413, `Request entity too large: limit is ${MOST_BODY_BYTES}`);
    }
    if (verb === 'create') return textOf(served, this.writes.create(served, namespace, objectIn(body), info.dryRun));
    if (subresource && !served.subresources.includes(subresource)) {
      throw served.isCustom ? notFound(served, name) : unknownPath();
    }
    const entry = this.store.get(served, namespace, name);
    if (request.contentType === 'application/apply-patch+yaml')
      return textOf(served, this.#apply(served, entry, routed));
    if (!entry) throw notFound(served, name);
    if (verb === 'delete') return this.#delete(served, entry, objectIn(body ?? {}));
    const result = verb === 'get' ? entry : this.#change(served, entry, routed);
    return subresource === 'scale' ? JSON.stringify(scaleOf(served, result.object)) : textOf(served, result);
  }

  #served({ apiVersion, resource, namespace }: RequestInfo): Served {
    const served = this.catalogue.byPlural(apiVersion, resource);
    if (!served || (namespace !== undefined && !served.namespaced)) throw unknownPath();
    return served;
  }

  #change(served: Served, entry: Entry, { info: { verb, subresource, dryRun }, request, body }: Routed): Entry {
    const isScale = subresource === 'scale';
    const current = (): JsonObject => (isScale ? scaleOf(served, entry.object) : copyOf(served, entry)) as JsonObject;
    const next = verb === 'patch' ? patched(current(), body, request.contentType) : objectIn(body);
    if (verb === 'update' && !isScale) checkReplacement(served, entry, next);
    const object = isScale ? withScale(served, copyOf(served, entry), next) : next;
    return this.writes.update(served, entry, object, subresource, dryRun);
  }

  #apply(served: Served, entry: Entry | undefined, { info, request: { query }, body }: Routed): Entry {
    const { name = '', namespace, subresource } = info;
    if (!query?.fieldManager) throw refusal(422, 'fieldManager: Required value: is required for apply patch');
    const [manager, isDry, given] = [`${query.fieldManager} ${subresource}`, info.dryRun, objectIn(body)];
    const { resourceVersion, ...metadata } = objectIn(given.metadata);
    if (!entry && subresource) throw notFound(served, name);
    if (!entry && metadata.uid) throw conflict(served, name, 'uid mismatch: no existing object was found');
    const merged =
      entry && this.#applied.merge(entry.object.metadata.uid, manager, copyOf(served, entry) as JsonObject, given);
    const result = merged
      ? this.writes.update(served, entry, merged, subresource, isDry)
      : this.writes.create(served, namespace, normalise({ ...given, metadata }), isDry);
    if (!isDry) this.#applied.record(result.object.metadata.uid, manager, given);
    return result;
  }

  #delete(served: Served, entry: Entry, { preconditions, propagationPolicy }: JsonObject): string {
    const lingering = this.writes.delete(entry, { ...(preconditions as object), propagationPolicy } as DeleteOptions);
    if (lingering) return textOf(served, lingering);
    const { name, uid } = entry.object.metadata;
    const details = { name, uid, kind: served.plural };
    return JSON.stringify({ kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success', details });
  }
}

function patched(current: JsonObject, patch: unknown, contentType = 'application/json'): JsonObject {
  if (contentType === 'application/merge-patch+json') return mergePatch(current, objectIn(patch));
  if (contentType !== 'application/json-patch+json') throw refusal(415, `${contentType} is not an accepted media type`);
  if (!Array.isArray(patch)) throw refusal(400, 'a JSON Patch is a list of objects');
  return jsonPatch(current, patch);
}

function checkReplacement(served: Served, { object: { metadata } }: Entry, next: JsonObject): void {
  const { uid, resourceVersion } = isObject(next.metadata) ? next.metadata : ({} as JsonObject);
  if (uid && uid !== metadata.uid) {
    const why = `Precondition failed: UID in precondition: ${uid}, UID in object meta: ${metadata.uid}`;
    throw conflict(served, metadata.name, why);
  }
  if (served.isCustom && !resourceVersion) {
    const message = 'Invalid value: 0: must be specified for an update';
    throw invalid(served, metadata.name, [cause('metadata.resourceVersion', message)]);
  }
}

function objectIn(body: unknown): JsonObject {
  if (!isObject(body)) throw refusal(400, 'the body of the request is not a JSON object');
  return body;
}

function refusing<T>(work: () => T): T | HttpResponse {
  try {
    return work();
  } catch (error) {
    if (error instanceof RangeError) return responseOf(refusal(400, 'the body of the request nests too deeply'));
    if (error instanceof ApiError) return responseOf(error);
    throw error;
  }
}
