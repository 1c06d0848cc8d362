// Ways to take a guard out between a replica and the API server.
import { ApiError } from '../../../protocols/kubernetes/errors.js';
import { responseOf } from '../../../protocols/testing/api/refusals.js';
import { route } from '../../../protocols/testing/api/router.js';
import type { RequestInfo } from '../../../protocols/testing/api/server.js';
import type { Transport } from '../../../protocols/kubernetes/transport.js';

/** Calls `acted` whenever it changes something, so that one that no longer applies can be told. */
export type Sabotage = (far: Transport, acted: () => void) => Transport;

/** Those writes and deletes lose their `resourceVersion` precondition. */
export function withoutVersion(isTarget: (request: RequestInfo, body: string) => boolean): Sabotage {
  return (far, acted) => ({
    request(request, listener) {
      const { info, body } = route(request, '') as { info: RequestInfo; body: any };
      const guard = body?.preconditions ?? body?.metadata;
      if (!guard?.resourceVersion || !isTarget(info, request.body!)) return far.request(request, listener);
      acted();
      delete guard.resourceVersion;
      if (info.verb !== 'update') return far.request({ ...request, body: JSON.stringify(body) }, listener);
      // The server takes no update without a version, so it goes as the patch that it stands for.
      const {
        metadata: { labels, annotations },
        spec,
        status,
      } = body;
      const patch = JSON.stringify(info.subresource ? { status } : { metadata: { labels, annotations }, spec });
      return far.request(
        { ...request, method: 'PATCH', contentType: 'application/merge-patch+json', body: patch },
        listener,
      );
    },
    stream: (request, listener) => far.stream(request, listener),
    closeIdle: () => far.closeIdle(),
  });
}

const notFound = (kind: string, name?: string) =>
  responseOf(new ApiError(`${kind} "${name}" not found`, 404, 'NotFound', { kind, name }));

/** A read of one object gets the newest version that this replica has been sent, as from its own cache. */
export function answerFromCopy(resource: string): Sabotage {
  return (far, acted) => {
    const copies = new Map<string, { object: any; isGone: boolean }>();
    const learn = (object: any, isGone = false): void => {
      const { name, resourceVersion } = object.metadata ?? {};
      const known = copies.get(name)?.object.metadata.resourceVersion ?? 0;
      if (name && Number(resourceVersion) > Number(known)) copies.set(name, { object, isGone });
    };
    return {
      request(request, listener) {
        const { info } = route(request, '');
        if (info.resource !== resource) return far.request(request, listener);
        return far.request(request, {
          ...listener,
          answered(response) {
            if (info.verb === 'get') {
              const copy = copies.get(info.name!);
              acted();
              return listener.answered(
                copy && !copy.isGone ? { code: 200, body: JSON.stringify(copy.object) } : notFound(resource, info.name),
              );
            }
            const body = JSON.parse(response.body);
            for (const object of body.items ?? [body]) learn(object);
            listener.answered(response);
          },
        });
      },
      stream(request, listener) {
        const { info } = route(request, '');
        const data = (text: string): void => {
          const events = text.split('\n').flatMap((line) => (line ? JSON.parse(line) : []));
          for (const { type, object } of events) learn(object, type === 'DELETED');
          listener.data(text);
        };
        return far.stream(request, info.resource === resource ? { ...listener, data } : listener);
      },
      closeIdle: () => far.closeIdle(),
    };
  };
}
