// Reads a collection in pages (R62).
import { nextTurn } from '../runtime/clock.js';
import type { ListOptions, ResourceInfo, Scope } from './api.js';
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
  { abridge, eachPage, notOlderThan, restarting, ...options }: ListOptions<T> & { readonly restarting?: () => void },
): Promise<Listing<T>> {
  const subject = subjectOf('list', info, namespace);
  const path = collectionPath(info, namespace);
  const parse =
    abridge && ((text: string): unknown => parsePage(text, (item) => abridge(received<T>(item, info, subject))));
  let items: T[] = [];
  let token: string | undefined;
  let limit = PAGE_SIZE;
  for (let restarts = 0; ;) {
    const from = notOlderThan && !token && { resourceVersion: notOlderThan, resourceVersionMatch: 'NotOlderThan' };
    const query = { labelSelector, fieldSelector, limit: String(limit), continue: token, ...from };
    const fetch = (): Promise<unknown> =>
      sender.send(subject, { method: 'GET', path, query }, { ...options, parse, isLong: true });
    let page: Page;
    try {
      page = (await (token ? sender.retrying({ ...options, repeatable: true }, fetch) : fetch())) as Page;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      // A cache may ignore the limit, or be behind. The newest state is not older either.
      if (from && (error.reason === 'AnswerTooLarge' || error.code === 504)) {
        notOlderThan = undefined;
        continue;
      }
      if (error.reason === 'AnswerTooLarge' && limit > 1) {
        limit = Math.ceil(limit / 5);
        continue;
      }
      if (!token || error.code !== 410 || ++restarts > MOST_RESTARTS) throw error;
      [items, token] = [[], undefined];
      restarting?.();
      continue;
    }
    if (!page.metadata || (page.items !== null && !Array.isArray(page.items))) throw garbled(subject);
    const taken = (page.items ?? []).map((item) => received<T>(item, info, subject));
    if (!eachPage) for (const item of taken) items.push(item);
    // A server that ignores the limit sends everything at once, and the event loop must go on turning.
    for (let at = 0; eachPage && at < taken.length; at += PAGE_SIZE) {
      if (at > 0) await nextTurn();
      eachPage(taken.slice(at, at + PAGE_SIZE));
    }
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
