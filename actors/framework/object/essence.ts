// The part of an object whose changes are updates (R13). Nothing that the kernel writes may be in it, or every
// write would cause another (R17).
import { createHash } from 'node:crypto';
import { canonical, equal, isObject, own, type Json, type JsonObject } from '../../../protocols/json/value.js';
import type { DraftMetadata } from '../../../protocols/kubernetes/object.js';
import { fieldAt, isEmptyMap, withField, withoutField } from './fields.js';

export type Essence<T> = {
  readonly [K in keyof T as K extends 'apiVersion' | 'kind' | 'metadata' | 'status' ? never : K]: T[K];
} & {
  readonly metadata?: Pick<DraftMetadata, 'labels' | 'annotations'>;
  /** Only the fields that a handler names. */
  readonly status?: T extends { status?: infer Status } ? Partial<Status> : unknown;
};

export interface EssenceRules {
  /** The fields that handlers name. */
  readonly named: readonly (readonly string[])[];
  /** Where the controller keeps its records. */
  readonly records: readonly (readonly string[])[];
}

/** Every controller ends its annotations with these, so that two on one object ignore each other's. */
export const DIFF_BASE_SUFFIX = '/last-handled-configuration';
export const PROGRESS_SUFFIX = '/handler-progress';

const ANNOTATIONS = ['metadata', 'annotations'];
const LABELS = ['metadata', 'labels'];
const KOPF_MARKER = 'kopf-managed';
const KOPF_STATUS = [
  ['status', 'kopf'],
  ['status', 'diffBase'],
];

/** Takes a body, or a stored essence that older rules made. */
export function essenceOf(body: object, { named, records }: EssenceRules): JsonObject {
  const { apiVersion, kind, metadata, status, ...rest } = body as JsonObject;
  let essence = [LABELS, ANNOTATIONS, ...named].reduce((to, keys) => withField(to, keys, fieldAt(body, keys)), rest);
  essence = withField(essence, ANNOTATIONS, withoutRecords(fieldAt(essence, ANNOTATIONS)));
  essence = [...records, ...KOPF_STATUS, ['metadata', 'resourceVersion']].reduce(withoutField, essence);
  for (const keys of [LABELS, ANNOTATIONS, ['metadata'], ['status']]) {
    if (isEmptyMap(fieldAt(essence, keys))) essence = withField(essence, keys, undefined);
  }
  return essence;
}

/** Short text that tells one essence from another. */
export function fingerprintOf(essence: JsonObject): string {
  const withoutNulls = JSON.stringify(essence, (_, value: unknown) => value ?? undefined);
  return createHash('sha256')
    .update(canonical(JSON.parse(withoutNulls)))
    .digest('base64url')
    .slice(0, 22);
}

function withoutRecords(annotations: unknown): JsonObject | undefined {
  if (!isObject(annotations)) return undefined;
  const kopfPrefixes = Object.keys(annotations)
    .filter((key) => key.endsWith(`/${KOPF_MARKER}`))
    .map((key) => key.slice(0, -KOPF_MARKER.length));
  const isRecord = (key: string): boolean =>
    key === 'kubectl.kubernetes.io/last-applied-configuration' ||
    [DIFF_BASE_SUFFIX, PROGRESS_SUFFIX].some((suffix) => key.endsWith(suffix)) ||
    ['kopf.zalando.org/', ...kopfPrefixes].some((prefix) => key.startsWith(prefix));
  return Object.fromEntries(Object.entries(annotations).filter(([key]) => !isRecord(key)));
}

/** Unlike an operation of a JSON Patch, it carries the old value and never looks inside an array. */
export interface Difference {
  readonly operation: 'add' | 'change' | 'remove';
  readonly path: readonly string[];
  readonly before?: Json;
  readonly after?: Json;
}

export function differences(from: Json | undefined, to: Json | undefined, path: readonly string[] = []): Difference[] {
  const [before, after] = [from ?? undefined, to ?? undefined];
  if (isObject(before) && isObject(after)) {
    const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
    return [...keys].flatMap((key) => differences(own(before, key), own(after, key), [...path, key]));
  }
  if (equal(before, after)) return [];
  if (before === undefined) return [{ operation: 'add', path, after }];
  return [after === undefined ? { operation: 'remove', path, before } : { operation: 'change', path, before, after }];
}
