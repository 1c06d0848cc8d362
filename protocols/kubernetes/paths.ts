// Kinds, names and namespaces come from tenants' templates, so none of them may change the shape of a path.
import type { ResourceInfo } from './api.js';
import { ApiError } from './errors.js';

const API_VERSION = /^([a-z0-9][a-z0-9.-]{0,252}\/)?[a-z0-9][a-z0-9-]{0,62}$/;
const LONGEST_SEGMENT = 1024;
const LONE_SURROGATE = /\p{Surrogate}/u;

const refusal = (message: string): ApiError => new ApiError(message, 400, 'BadRequest');
const quoted = (value: unknown): string => String(JSON.stringify(value)).slice(0, 80);

export function groupVersionPath(apiVersion: string): string {
  if (typeof apiVersion !== 'string' || !API_VERSION.test(apiVersion)) {
    throw refusal(`apiVersion ${quoted(apiVersion)} is not valid: expected "v1" or "group/version"`);
  }
  return apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

export function segment(what: 'name' | 'namespace', value: unknown): string {
  const fault = faultOf(value);
  if (fault) throw refusal(`The ${what} ${quoted(value)} is not valid: it ${fault}`);
  return encodeURIComponent(value as string);
}

function faultOf(value: unknown): string | undefined {
  if (typeof value !== 'string') return 'must be a string';
  if (value === '') return 'may not be empty';
  if (value === '.' || value === '..') return 'may not be "." or ".."';
  if (value.includes('/')) return 'may not contain "/"';
  if (value.length > LONGEST_SEGMENT) return `may not be longer than ${LONGEST_SEGMENT} characters`;
  return LONE_SURROGATE.test(value) ? 'is not well-formed Unicode' : undefined;
}

/** The collection in one namespace, or in all. A cluster-scoped kind ignores the namespace. */
export function collectionPath(info: ResourceInfo, namespace: string | undefined): string {
  const scope = info.namespaced && namespace !== undefined ? `/namespaces/${segment('namespace', namespace)}` : '';
  return `${groupVersionPath(info.apiVersion)}${scope}/${info.plural}`;
}

/** The one collection that an object lives in. */
export function homePath(info: ResourceInfo, namespace: string | undefined): string {
  if (info.namespaced && namespace === undefined) {
    throw refusal(`${info.kind} (${info.apiVersion}) is namespaced, but no namespace was given`);
  }
  return collectionPath(info, namespace);
}

export function objectPath(info: ResourceInfo, namespace: string | undefined, name: string, part?: string): string {
  return `${homePath(info, namespace)}/${segment('name', name)}${part ? `/${part}` : ''}`;
}

/** `resourcepools.example.com`, as RBAC and kubectl name it. The group matters: plurals repeat across groups. */
export function qualifiedName({ plural, apiVersion }: Pick<ResourceInfo, 'plural' | 'apiVersion'>): string {
  const slash = apiVersion.indexOf('/');
  return slash < 0 ? plural : `${plural}.${apiVersion.slice(0, slash)}`;
}
