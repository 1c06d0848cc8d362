// Text keys for references and watch scopes. Their parts come from templates, so they are kept apart by JSON.
import { createHash } from 'node:crypto';
import type { Kind, ObjectReference } from '../../protocols/kubernetes/object.js';

/** A kind in one namespace, or without one, in the whole cluster. */
export interface WatchScope extends Kind {
  readonly namespace?: string;
}

export function referenceKey({ apiVersion, kind, namespace, name }: ObjectReference): string {
  return JSON.stringify([apiVersion, kind, namespace ?? '', name]);
}

export function parseReferenceKey(key: string): ObjectReference {
  const [apiVersion, kind, namespace, name] = JSON.parse(key) as [string, string, string, string];
  return { apiVersion, kind, name, ...(namespace && { namespace }) };
}

export function scopeKey({ apiVersion, kind, namespace }: WatchScope): string {
  return JSON.stringify([apiVersion, kind, namespace ?? '']);
}

/** The name of a scope's ResourceWatch (W2). */
export function watchName({ apiVersion, kind, namespace }: WatchScope): string {
  const hash = createHash('sha256')
    .update(`${apiVersion}:${kind}:${namespace ?? ''}`)
    .digest('base64url');
  return `${namespace || 'cluster'}-${hash.replace(/[=_-]/g, '').toLowerCase().slice(0, 12)}`;
}
