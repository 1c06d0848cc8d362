// The rules that hold for the metadata of every kind (R77, R79, R82).
import { isObject, type JsonObject } from '../../json/value.js';
import type { StatusCause } from '../../kubernetes/errors.js';
import type { DraftMetadata } from '../../kubernetes/object.js';
import type { NameRule } from './kinds.js';
import { cause, refusal } from './refusals.js';

const NAMES: Record<NameRule, [RegExp, string]> = {
  subdomain: [
    /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/,
    'must be a lowercase RFC 1123 subdomain of no more than 253 characters',
  ],
  label: [/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, 'must be a lowercase RFC 1123 label of no more than 63 characters'],
  path: [/^(?!\.\.?$)[^/%]+$/, 'may not be "." or "..", or contain "/" or "%"'],
};
const WORD = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
export const LABEL_VALUE = new RegExp(`^(${WORD})?$`);
export const QUALIFIED_NAME = new RegExp(`^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?${WORD}$`);
const MOST_ANNOTATION_BYTES = 256 * 1024;

/** The fields that a client may set, without empty collections. */
export function writableMetadata(metadata: JsonObject): DraftMetadata {
  const result: DraftMetadata = {};
  if (metadata.generateName) result.generateName = String(metadata.generateName);
  for (const field of ['labels', 'annotations'] as const) {
    const map = metadata[field] ?? {};
    if (!isObject(map) || Object.values(map).some((value) => typeof value !== 'string' && value !== null)) {
      throw refusal(400, `cannot unmarshal metadata.${field}: it must be a map of strings`);
    }
    const keys = Object.keys(map);
    for (const key of keys) map[key] ??= '';
    if (keys.length > 0) result[field] = map as Record<string, string>;
  }
  for (const field of ['finalizers', 'ownerReferences'] as const) {
    const list = metadata[field] ?? [];
    if (
      !Array.isArray(list) ||
      !list.every((item) => (field === 'finalizers' ? typeof item === 'string' : isObject(item)))
    ) {
      throw refusal(400, `cannot unmarshal metadata.${field}`);
    }
    if (list.length > 0) result[field] = list as never;
  }
  return result;
}

export function nameViolations(name: string, rule: NameRule): StatusCause[] {
  if (!name) return [cause('metadata.name', 'Required value: name or generateName is required', 'FieldValueRequired')];
  const [pattern, advice] = NAMES[rule];
  return pattern.test(name) ? [] : [cause('metadata.name', `Invalid value: "${name}": ${advice}`)];
}

export function metadataViolations(metadata: DraftMetadata): StatusCause[] {
  const { labels = {}, annotations = {}, finalizers = [], ownerReferences = [] } = metadata;
  const causes: StatusCause[] = [];
  const refuse = (field: string, text: string, why: string): void =>
    void causes.push(cause(`metadata.${field}`, `Invalid value: "${text.slice(0, 300)}": ${why}`));
  for (const [key, value] of Object.entries(labels)) {
    if (!QUALIFIED_NAME.test(key)) refuse('labels', key, 'must be a qualified name');
    if (!LABEL_VALUE.test(value)) refuse('labels', value, 'must be a valid label of no more than 63 characters');
  }
  let bytes = 0;
  for (const [key, value] of Object.entries(annotations)) {
    if (!QUALIFIED_NAME.test(key.toLowerCase())) refuse('annotations', key, 'must be a qualified name');
    bytes += key.length + Buffer.byteLength(value);
  }
  if (bytes > MOST_ANNOTATION_BYTES) {
    const message = `Too long: may not be more than ${MOST_ANNOTATION_BYTES} bytes`;
    causes.push(cause('metadata.annotations', message, 'FieldValueTooLong'));
  }
  for (const name of finalizers) if (!QUALIFIED_NAME.test(name)) refuse('finalizers', name, 'must be a qualified name');
  for (const owner of ownerReferences) {
    for (const field of ['apiVersion', 'kind', 'name', 'uid'] as const) {
      if (!owner[field]) refuse(`ownerReferences.${field}`, '', 'must not be empty');
    }
  }
  if (ownerReferences.filter(({ controller }) => controller).length > 1) {
    refuse('ownerReferences', '', 'Only one reference can have Controller set to true');
  }
  return causes;
}
