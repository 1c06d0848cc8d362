// Asks the API server what the user may do, so that the page offers nothing else. It enforces nothing: every request is
// made with the user's own credentials.
import { absentIfNotServed } from '../../protocols/kubernetes/errors.js';
import type { Kind, KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Client } from '../client/index.js';
import type { Rights } from './wire.js';

const ACCESS_REVIEW = { apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectAccessReview' };

interface Review extends KubernetesObject {
  spec?: object;
  status?: { allowed?: boolean };
}

/** No namespace means all. */
interface Where {
  readonly namespace?: string;
  readonly name?: string;
  readonly subresource?: string;
}

/** Nobody may use a kind that is not served. Everybody may use a server without authorization, as the one in memory is. */
export async function may({ api }: Client, verb: string, kind: Kind, where: Where): Promise<boolean> {
  const served = await api.resolve(kind).catch(absentIfNotServed);
  if (!served) return false;
  const group = kind.apiVersion.split('/').at(-2) ?? '';
  const spec = { resourceAttributes: { verb, group, resource: served.plural, ...where } };
  const review = await api.create<Review>({ ...ACCESS_REVIEW, metadata: {}, spec }).catch(absentIfNotServed);
  return !review || review.status?.allowed === true;
}

export async function mayFollow(client: Client, kind: Kind, namespace?: string): Promise<boolean> {
  return (await Promise.all(['list', 'watch'].map((verb) => may(client, verb, kind, { namespace })))).every(Boolean);
}

export const mayApprove = (client: Client, namespace?: string): Promise<boolean> =>
  may(client, 'patch', client.names.kinds.claim, { namespace, subresource: 'status' });

export async function rightsIn(client: Client, namespace: string): Promise<Rights> {
  const { kinds } = client.names;
  const on = (kind: Kind): Promise<boolean[]> =>
    Promise.all(['create', 'patch', 'delete'].map((verb) => may(client, verb, kind, { namespace })));
  const [[claim = false, edit = false, release = false], [book = false, editSet = false, releaseSet = false], approve] =
    await Promise.all([on(kinds.claim), on(kinds.claimSet), mayApprove(client, namespace)]);
  return { claim, edit, release, approve, book, editSet, releaseSet };
}
