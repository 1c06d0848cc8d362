// A guarded update has the effect of a guarded patch, and spares the API server a round of encoding and decoding.
// It takes a grant of its own and rewrites every field, so wherever either stands in the way, the patch is sent.
import { isForbidden } from '../../protocols/kubernetes/errors.js';
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Logger } from '../../protocols/runtime/log.js';

export type Part = 'main' | 'status';

export class UpdateOrPatch {
  readonly #log: Logger;
  readonly #forbidden = new Set<Part>();

  constructor(log: Logger) {
    this.#log = log;
  }

  async orPatching<R>(
    part: Part,
    body: KubernetesObject,
    replace: () => Promise<R>,
    patch: () => Promise<R>,
  ): Promise<R> {
    if (this.#forbidden.has(part) || mayBeRounded(body)) return patch();
    try {
      return await replace();
    } catch (error) {
      if (!isForbidden(error)) throw error;
      // A policy of the cluster refuses the patch too, and says nothing about the grant.
      const answer = await patch();
      if (!this.#forbidden.has(part))
        this.#log.info({ kind: body.kind, part }, 'There is no grant to update, so patches are sent, which cost more');
      this.#forbidden.add(part);
      return answer;
    }
  }
}

/** Whether it holds a number that the server may know more exactly than JavaScript does. */
function mayBeRounded(body: object): boolean {
  const pending: unknown[] = [body];
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) return true;
    if (typeof value === 'object' && value !== null) for (const item of Object.values(value)) pending.push(item);
  }
  return false;
}
