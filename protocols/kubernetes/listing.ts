// Reads a collection in pages (R62).
import type { CallOptions, ResourceInfo, Scope } from './api.js';
import { ApiError } from './errors.js';
import type { KubernetesObject } from './object.js';
import { parsePage } from './page-items.js';
import { collectionPath, qualifiedName } from './paths.js';
import { garbled, received, type Subject, type Verb } from './replies.js';
import type { Sender } from './sender.js';

export interface Listing<T> {
  readonly items: T[];
  readonly resourceVersion: string;
}

interface Page {
  metadata?: { resourceVersion?: string; continue?: string };
  items?: unknown[] | null;
}

const PAGE_SIZE = 500;
const MOST_RESTARTS = 3;

export function subjectOf(verb: Verb, info: ResourceInfo, namespace?: string, subresource?: string): Subject {
  const resource = subresource ? `${qualifiedName(info)}/${subresource}` : qualifiedName(info);
  return { verb, resource, namespace: info.namespaced ? namespace : undefined };
}

/** Retrying the first page is left to the caller. Later ones are retried here, so that a long list is not lost. */
export async function listPages<T extends KubernetesObject>(
  sender: Sender,
  info: ResourceInfo,
  { namespace, labelSelector, fieldSelector }: Scope,
  options: CallOptions,
  abridge?: (object: T) => T,
): Promise<Listing<T>> {
  const subject = subjectOf('list', info, namespace);
  const path = collectionPath(info, namespace);
  const parse =
    abridge && ((text: string): unknown => parsePage(text, (item) => abridge(received<T>(item, info, subject))));
  let items: T[] = [];
  let token: string | undefined;
  let limit = PAGE_SIZE;
  for (let restarts = 0; ;) {
    const query = { labelSelector, fieldSelector, limit: String(limit), continue: token };
    const fetch = (): Promise<unknown> => sender.send(subject, { method: 'GET', path, query }, { ...options, parse });
    let page: Page;
    try {
      page = (await (token ? sender.retrying({ ...options, repeatable: true }, fetch) : fetch())) as Page;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.reason === 'AnswerTooLarge' && limit > 1) {
        limit = Math.ceil(limit / 5);
        continue;
      }
      if (!token || error.code !== 410 || ++restarts > MOST_RESTARTS) throw error;
      [items, token] = [[], undefined];
      continue;
    }
    if (!page.metadata || (page.items !== null && !Array.isArray(page.items))) throw garbled(subject);
    for (const item of page.items ?? []) items.push(received<T>(item, info, subject));
    token = page.metadata.continue;
    if (!token) return { items, resourceVersion: page.metadata.resourceVersion ?? '' };
  }
}

/**
 * Whether the server has yet to reach a version that it once sent, as after etcd is restored from a snapshot.
 * Versions that are not numbers, as an aggregated API may have, cannot be ordered and never are.
 */
export async function isInTheFuture(
  sender: Sender,
  info: ResourceInfo,
  { namespace, labelSelector, fieldSelector }: Scope,
  version: string,
  signal: AbortSignal,
): Promise<boolean> {
  const isNumber = (text: string): boolean => /^\d+$/.test(text);
  if (!isNumber(version)) return false;
  const query = { labelSelector, fieldSelector, limit: '1' };
  const request = { method: 'GET', path: collectionPath(info, namespace), query } as const;
  const page = (await sender.send(subjectOf('list', info, namespace), request, { signal, isProbe: true })) as Page;
  const current = page.metadata?.resourceVersion ?? '';
  return isNumber(current) && BigInt(current) < BigInt(version);
}
