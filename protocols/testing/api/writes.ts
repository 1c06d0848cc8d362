// What a create, an update and a delete mean (R68, R69, R74-R79).
import { equal, isObject, normalise, type Json, type JsonObject } from '../../json/value.js';
import type { DeleteOptions } from '../../kubernetes/api.js';
import type { StatusCause } from '../../kubernetes/errors.js';
import { isTerminating, toTimestamp, type Metadata } from '../../kubernetes/object.js';
import type { Clock } from '../../runtime/clock.js';
import type { Random } from '../../runtime/random.js';
import { DEFINITIONS, NAMESPACES } from './built-ins.js';
import { fromStored, toStored, type AnyObject, type Served } from './kinds.js';
import { metadataViolations, nameViolations, writableMetadata } from './metadata.js';
import { alreadyExists, cause, conflict, forbidden, invalid, notFound, refusal } from './refusals.js';
import { conform } from './schema.js';
import { copyOf, type Entry, type Store } from './store.js';

export const POLICY_FINALIZERS = { Background: undefined, Foreground: 'foregroundDeletion', Orphan: 'orphan' };
export const CLEANUP_FINALIZER = 'customresourcecleanup.apiextensions.k8s.io';

const NAME_LETTERS = 'bcdfghjklmnpqrstvwxz2456789';

/** Every method takes its body over. */
export class Writes {
  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly random: Random,
  ) {}

  create(served: Served, namespace: string | undefined, body: JsonObject, dryRun = false): Entry {
    const given = metadataOf(served, body, namespace);
    const writable = writableMetadata(given);
    if (given.name && typeof given.name !== 'string') throw refusal(400, 'cannot unmarshal metadata.name');
    const name = (given.name as string) || this.#freeName(served, namespace, writable.generateName);
    this.#admit(served, namespace, name);
    if (served.subresources.includes('status')) delete body.status;
    const metadata: Metadata = {
      name,
      ...(served.namespaced && { namespace }),
      uid: this.random.hex(16).replace(/^(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-4$3-a$4-'),
      resourceVersion: '',
      ...(served.hasGeneration && { generation: 1 }),
      creationTimestamp: toTimestamp(this.clock.now()),
      ...writable,
    };
    const object = shape(served, body, metadata, nameViolations(name, served.nameRule));
    if (given.resourceVersion) throw refusal(500, 'resourceVersion should not be set on objects to be created');
    if (this.store.get(served, namespace, name)) throw alreadyExists(served, metadata);
    return dryRun ? unstored(served, object) : this.store.put(served, toStored(served, object));
  }

  update(served: Served, entry: Entry, body: JsonObject, subresource?: string, dryRun = false): Entry {
    const old = fromStored(served, entry.object);
    const { generateName, labels, annotations, finalizers, ownerReferences, ...fixed } = old.metadata;
    const given = metadataOf(served, body, fixed.namespace);
    if (given.name !== fixed.name) {
      throw refusal(400, `the name of the object (${given.name}) does not match the name on the URL (${fixed.name})`);
    }
    if (given.resourceVersion && given.resourceVersion !== fixed.resourceVersion) throw conflict(served, fixed.name);

    const writesStatus = subresource === 'status';
    const next = (writesStatus ? copyOf(served, entry) : body) as JsonObject;
    if (served.subresources.includes('status')) {
      const status = writesStatus ? body.status : normalise(old.status as Json | undefined);
      if (status === undefined) delete next.status;
      else next.status = status;
    }
    const metadata: Metadata = { ...fixed, ...writableMetadata(next.metadata as JsonObject) };
    const causes = writesStatus ? [] : changeViolations(given, metadata, old.metadata);
    const object = shape(served, next, metadata, causes, old);
    if (equal(object, old)) return entry;
    if (served.hasGeneration && !writesStatus && !equal({ ...object, metadata: 0 }, { ...old, metadata: 0 })) {
      metadata.generation!++;
    }
    if (dryRun) return unstored(served, object);
    if (isTerminating(object) && !metadata.finalizers && served !== NAMESPACES) {
      // The real server answers with the old version here, and its DELETED event still shows the finalizer.
      this.store.remove(entry);
      return unstored(served, object);
    }
    return this.store.put(served, toStored(served, object), entry);
  }

  /** The object if it lingers. */
  delete(entry: Entry, options: DeleteOptions = {}): Entry | undefined {
    const { served, object } = entry;
    for (const field of ['uid', 'resourceVersion'] as const) {
      const [wanted, actual] = [options[field] ?? undefined, object.metadata[field]];
      if (wanted === undefined || wanted === actual) continue;
      const why = `Precondition failed: ${field} in precondition: ${wanted}, ${field} in object meta: ${actual}`;
      throw conflict(served, object.metadata.name, why);
    }
    if (isTerminating(object)) return entry;
    const added =
      served === DEFINITIONS ? CLEANUP_FINALIZER : POLICY_FINALIZERS[options.propagationPolicy ?? 'Background'];
    const finalizers = [...new Set([...(object.metadata.finalizers ?? []), ...(added ? [added] : [])])];
    if (finalizers.length === 0 && served !== NAMESPACES) return void this.store.remove(entry);
    const marked = JSON.parse(entry.text) as AnyObject;
    Object.assign(marked.metadata, {
      deletionTimestamp: toTimestamp(this.clock.now()),
      ...(served !== NAMESPACES && { deletionGracePeriodSeconds: 0, finalizers }),
      ...(object.metadata.generation && { generation: object.metadata.generation + 1 }),
    });
    if (served === NAMESPACES) marked.status = { phase: 'Terminating' };
    return this.store.put(served, marked, entry);
  }

  /** Whether the kind's CRD is being deleted. */
  isGoing({ isCustom, collection }: Served): boolean {
    const definition = isCustom ? this.store.get(DEFINITIONS, '', collection) : undefined;
    return definition !== undefined && isTerminating(definition.object);
  }

  #admit(served: Served, namespace: string | undefined, name: string): void {
    if (this.isGoing(served)) {
      throw forbidden(served, name, 'create not allowed while custom resource definition is terminating');
    }
    if (!served.namespaced) return;
    const parent = this.store.get(NAMESPACES, '', namespace ?? '');
    if (!parent) throw notFound(NAMESPACES, namespace ?? '');
    if (!isTerminating(parent.object)) return;
    throw forbidden(
      served,
      name,
      `unable to create new content in namespace ${namespace} because it is being terminated`,
      [cause('metadata.namespace', `namespace ${namespace} is being terminated`, 'NamespaceTerminating')],
    );
  }

  #freeName(served: Served, namespace: string | undefined, prefix: string | undefined): string {
    if (!prefix) return '';
    const letter = (): string => NAME_LETTERS[Math.floor(this.random.fraction() * NAME_LETTERS.length)]!;
    const name = prefix.slice(0, 58) + Array.from({ length: 5 }, letter).join('');
    return this.store.get(served, namespace, name) ? this.#freeName(served, namespace, prefix) : name;
  }
}

const unstored = (served: Served, object: AnyObject): Entry => ({ served, object, text: JSON.stringify(object) });

function metadataOf(served: Served, body: JsonObject, namespace: string | undefined): JsonObject {
  const { apiVersion = served.apiVersion, kind = served.kind } = body;
  if (apiVersion !== served.apiVersion || kind !== served.kind) {
    throw refusal(400, `the object is a ${kind} in ${apiVersion}, not a ${served.kind} in ${served.apiVersion}`);
  }
  const metadata = isObject(body.metadata) ? body.metadata : (body.metadata = {});
  if (served.namespaced && metadata.namespace && metadata.namespace !== namespace) {
    throw refusal(400, 'the namespace of the provided object does not match the namespace sent on the request');
  }
  return metadata;
}

function changeViolations(given: JsonObject, next: Metadata, old: Metadata): StatusCause[] {
  const causes = (['uid', 'deletionTimestamp'] as const)
    .filter((field) => given[field] && given[field] !== old[field] && (field === 'uid' || !old[field]))
    .map((field) => cause(`metadata.${field}`, `Invalid value: "${given[field]}": field is immutable`));
  if (old.deletionTimestamp && next.finalizers?.some((name) => !old.finalizers?.includes(name))) {
    const message = 'Forbidden: no new finalizers can be added if the object is being deleted';
    causes.push(cause('metadata.finalizers', message, 'FieldValueForbidden'));
  }
  return causes;
}

/** Prunes, defaults and validates. */
function shape(
  served: Served,
  body: JsonObject,
  metadata: Metadata,
  causes: StatusCause[],
  old?: AnyObject,
): AnyObject {
  const object = { ...body, apiVersion: served.apiVersion, kind: served.kind, metadata } as unknown as JsonObject;
  served.prepare?.(object);
  causes.push(...metadataViolations(metadata));
  const shaped = served.schema ? conform(object, served.schema, causes, old as JsonObject | undefined) : object;
  if (causes.length > 0) throw invalid(served, metadata.name, causes);
  return shaped as unknown as AnyObject;
}
