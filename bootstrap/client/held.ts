// What an Environment and a Booking share: one object, by uid, that can be watched and released.
import type { ClaimSet } from '../../protocols/api/claim-set.js';
import { missingPoolsOf } from '../../protocols/api/missing-pools.js';
import type { Claim } from '../../protocols/api/resources.js';
import { follow } from './follow.js';
import type { WaitOptions } from './options.js';
import type { Progress } from './progress.js';
import type { Session } from './session.js';
import { gone, remove, titleOf, untilGone, type ReleaseOptions } from './writes.js';

export abstract class Held<T extends Claim | ClaimSet> implements AsyncDisposable {
  // Behind accessors, so that logging an instance shows neither the connection nor the object.
  readonly #session: Session;
  readonly #progressOf: (object: T) => Progress;
  #object: T;
  #hasWarned = false;

  protected constructor(
    session: Session,
    object: T,
    /** False if it was there already. It is then not released at the end of an `await using`. */
    readonly isCreated: boolean,
    progressOf: (object: T) => Progress,
  ) {
    this.#session = session;
    this.#object = object;
    this.#progressOf = progressOf;
  }

  get name(): string {
    return this.#object.metadata.name;
  }

  get namespace(): string {
    return this.#object.metadata.namespace!;
  }

  get uid(): string {
    return this.#object.metadata.uid;
  }

  get progress(): Progress {
    return this.#progressOf(this.#object);
  }

  /** The claim or set now, and after each change. It ends when that has gone. */
  async *watch(options: WaitOptions = {}): AsyncGenerator<T> {
    for await (const object of follow(this.#session, this.#object, options)) yield (this.#object = object);
  }

  /**
   * Deletes this claim, or this set and its seats, whoever made it, and never a later one of the same name. Releasing
   * twice does no harm.
   */
  async release(options: ReleaseOptions = {}): Promise<void> {
    const lingering = await remove(this.#session, this.#object, options);
    if (lingering && options.wait) await untilGone(this.#session, lingering, options);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.isCreated) await this.release();
  }

  protected get session(): Session {
    return this.#session;
  }

  protected get object(): T {
    return this.#object;
  }

  protected set object(object: T) {
    this.#object = object;
  }

  protected async until(isDone: (progress: Progress) => boolean, options: WaitOptions): Promise<Progress> {
    for await (const object of this.watch(options)) {
      const progress = this.#progressOf(object);
      if (progress.reason === 'Deleted') break;
      this.#warnOfMissingPools();
      if (isDone(progress)) return progress;
      options.onProgress?.(progress);
    }
    throw gone(this.#object);
  }

  /** A mistyped pool fails nothing, so nothing else would show it. */
  #warnOfMissingPools(): void {
    const missing = missingPoolsOf(this.#object);
    if (!missing || !this.isCreated || this.#hasWarned) return;
    this.#hasWarned = true;
    this.#session.warn(`${titleOf(this.#object)}: ${missing}`);
  }
}
