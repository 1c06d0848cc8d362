import type { KubernetesApi, WriteOptions } from '../../protocols/kubernetes/api.js';
import { isNotFound } from '../../protocols/kubernetes/errors.js';
import { isTerminating, referenceTo, type KubernetesObject } from '../../protocols/kubernetes/object.js';

/** What became of an object that a patch or an update was sent for: undefined if it is gone. */
export async function afterWrite<T extends KubernetesObject>(
  api: KubernetesApi,
  object: T,
  answering: Promise<T>,
  options: WriteOptions,
): Promise<T | undefined> {
  const { finalizers, resourceVersion } = object.metadata;
  try {
    const answer = await answering;
    // Removing the last finalizer answers with the old version.
    const wasLast = isTerminating(answer) && finalizers?.length && !answer.metadata.finalizers?.length;
    return wasLast && answer.metadata.resourceVersion === resourceVersion ? undefined : answer;
  } catch (error) {
    // A missing subresource answers 404 too, so only a read can say that the object has gone.
    if (!isNotFound(error)) throw error;
    if (options.subresource && (await api.get(referenceTo(object), options))) throw error;
    return undefined;
  }
}
