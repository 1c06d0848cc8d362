// One reconcile's writes to a pool's quotas. No quota ever exceeds the stored ledger (Q28):
//
// - It grows after the ledger has, by a write that Authority covers.
// - It is lowered before the ledger is. That write also fences it with the pool's version, even when it has nothing to
//   take away. So a growth prepared earlier conflicts, and none starts until the pool has left that version.
import {
  isAborted,
  isAlreadyExists,
  isConflict,
  isNamespaceTerminating,
  isNotFound,
  isOutrightRefusal,
} from '../../../protocols/kubernetes/errors.js';
import { covers, readAmounts, type Amounts } from '../../../protocols/quota/amounts.js';
import { quotaNameOf } from '../../../protocols/quota/names.js';
import type { QuotaPool, ResourceQuota } from '../../../protocols/quota/resources.js';
import { messageOf } from '../../../protocols/runtime/log.js';
import { guarded, patchBetween } from '../../kernel/patch.js';
import type { Turn } from '../../kernel/turn.js';
import {
  belongsTo,
  controlProblem,
  fenced,
  isFenced,
  limitsOf,
  managed,
  neverAbove,
  newQuota,
  otherControllerOf,
  refusesOnlyNewScopes,
  type QuotaDraft,
} from '../../rules/quota/resource-quota.js';
import type { QuotaStores } from '../stores.js';
import { PoolChanged, type Authority } from './authority.js';

type Write = () => Promise<void>;

export class QuotaWriter {
  /** Namespaces whose quota needs another reconcile at once. */
  readonly unsettled = new Set<string>();
  readonly #turn: Turn<QuotaPool, unknown>;
  readonly #store: QuotaStores['quotas'];
  readonly #authority: Authority;
  readonly #failures: Failures;
  /** By namespace: as observed when the reconcile began, or as its own writes left them. */
  readonly #quotas: Map<string, ResourceQuota>;
  readonly #skipped = new Set<string>();

  constructor(turn: Turn<QuotaPool, unknown>, stores: QuotaStores, authority: Authority, failures: Failures) {
    this.#turn = turn;
    this.#store = stores.quotas;
    this.#authority = authority;
    this.#failures = failures;
    const quotas = stores.quotasByPool.find(turn.object.metadata.name).map(({ object }) => object);
    this.#quotas = new Map(quotas.map((quota) => [quota.metadata.namespace!, quota]));
  }

  /** The pool's own quotas, by namespace. */
  get owned(): Map<string, ResourceQuota> {
    return new Map([...this.#quotas].filter(([, quota]) => belongsTo(quota, this.#turn.object)));
  }

  /** Each of those namespaces, with whatever quota has the pool's name there. */
  in(namespaces: Iterable<string>): Map<string, ResourceQuota | undefined> {
    return new Map([...namespaces].map((namespace) => [namespace, this.#quotas.get(namespace)]));
  }

  /** Makes way for a ledger in which those namespaces hold less. Answers with those where that failed. */
  async lower(reductions: ReadonlyMap<string, Amounts>, selected: ReadonlySet<string>): Promise<string[]> {
    const writes = new Map<string, Write | undefined>();
    for (const [namespace, claimed] of reductions) {
      const write = this.#lower(namespace, claimed);
      const quota = this.#quotas.get(namespace);
      // A refusal must not keep a share in the ledger that no quota holds, or that goes with its quota anyway.
      const refused = async (error: unknown): Promise<void> => {
        if (!isOutrightRefusal(error)) throw error;
        if (!quota || covers(limitsOf(this.#turn.object, claimed), readAmounts(quota.spec?.hard))) return;
        if (selected.has(namespace) || !belongsTo(quota, this.#turn.object)) throw error;
        await this.#delete(quota)();
      };
      writes.set(namespace, write && (() => write().catch(refused)));
    }
    await this.#perform(writes);
    return [...reductions.keys()].filter((namespace) => this.#skipped.has(namespace));
  }

  /** Brings every quota in line with the stored ledger, whose sums by namespace are `claimed` (Q29, Q32). */
  async align(selected: ReadonlySet<string>, claimed: ReadonlyMap<string, Amounts>): Promise<void> {
    const pool = this.#turn.object;
    const writes = new Map<string, Write | undefined>();
    let meetsFence = false;
    for (const namespace of new Set([...selected, ...this.#quotas.keys()])) {
      if (this.#skipped.has(namespace)) continue;
      const quota = this.#quotas.get(namespace);
      if (selected.has(namespace)) writes.set(namespace, this.#repair(namespace, claimed.get(namespace)));
      else if (quota && belongsTo(quota, pool) && !claimed.has(namespace)) writes.set(namespace, this.#delete(quota));
      meetsFence ||= quota !== undefined && writes.get(namespace) !== undefined && isFenced(quota, pool);
    }
    if (meetsFence) await this.#authority.seize();
    await this.#perform(writes);
  }

  #lower(namespace: string, claimed: Amounts): Write | undefined {
    const pool = this.#turn.object;
    const quota = this.#quotas.get(namespace);
    if (!quota) return this.#create(fenced(newQuota(pool, namespace), pool));
    if (otherControllerOf(quota, pool)) return undefined;
    const { hard } = managed(quota, pool, neverAbove(quota, limitsOf(pool, claimed))).spec!;
    return this.#update(quota, fenced({ ...quota, spec: { ...quota.spec, hard } }, pool));
  }

  #repair(namespace: string, claimed: Amounts | undefined): Write | undefined {
    const pool = this.#turn.object;
    const quota = this.#quotas.get(namespace);
    const problem = quota && controlProblem(quota, pool);
    if (problem) {
      this.#failures.add(this.#describe(namespace), problem);
      return undefined;
    }
    const create = async (): Promise<void> => {
      await this.#create(newQuota(pool, namespace))();
      if (claimed) this.unsettled.add(namespace);
    };
    if (!quota) return create;
    const update = this.#update(quota, managed(quota, pool, limitsOf(pool, claimed)));
    const replace = async (error: unknown): Promise<void> => {
      if (!refusesOnlyNewScopes(error)) throw error;
      await this.#delete(quota)();
      await create();
    };
    return update && (() => update().catch(replace));
  }

  #create(draft: QuotaDraft): Write {
    return async () => {
      this.#turn.assertOwned();
      try {
        this.#quotas.set(draft.metadata.namespace, await this.#store.create(draft, this.#options));
      } catch (error) {
        // Nobody can create a quota in a namespace that is going, and the watch on namespaces is about to say so.
        if (!isNamespaceTerminating(error) && !isNotFound(error)) throw error;
      }
    };
  }

  #update(quota: ResourceQuota, wanted: ResourceQuota): Write | undefined {
    const patch = patchBetween(quota, wanted);
    if (!patch) return undefined;
    return async () => {
      const namespace = quota.metadata.namespace!;
      const answer = await this.#store.patch(quota, guarded(patch, quota.metadata.resourceVersion), this.#options);
      if (answer) this.#quotas.set(namespace, answer);
      else this.#retry(namespace);
    };
  }

  #delete({ metadata }: ResourceQuota): Write {
    return async () => {
      await this.#store.delete(metadata, { ...this.#turn.call, resourceVersion: metadata.resourceVersion });
      this.#quotas.delete(metadata.namespace!);
    };
  }

  /** A namespace that fails does not hold up the others. */
  async #perform(writes: ReadonlyMap<string, Write | undefined>): Promise<void> {
    if (![...writes.values()].some(Boolean)) return;
    await this.#authority.confirm();
    const name = quotaNameOf(this.#turn.object.metadata.name);
    const attempt = async (namespace: string, write: Write | undefined): Promise<void> => {
      try {
        await write?.();
      } catch (error) {
        if (!isConflict(error) && !isAlreadyExists(error)) throw error;
        await this.#store.read({ name, namespace }, this.#options);
        this.#retry(namespace);
      }
    };
    await Promise.all(
      [...writes].map(([namespace, write]) =>
        attempt(namespace, write).catch((error) => {
          this.#skipped.add(namespace);
          this.#failures.add(this.#describe(namespace), error);
        }),
      ),
    );
  }

  #retry(namespace: string): void {
    this.#skipped.add(namespace);
    this.unsettled.add(namespace);
  }

  get #options(): Parameters<QuotaStores['quotas']['read']>[1] {
    return this.#turn.ownCall;
  }

  #describe(namespace: string): string {
    return `ResourceQuota ${namespace}/${quotaNameOf(this.#turn.object.metadata.name)}`;
  }
}

const MAX_LISTED = 3;

/** What went wrong with single claims, namespaces and quotas in a reconcile that carried on without them (Q28). */
export class Failures {
  readonly #errors = new Map<string, unknown>();
  #ended?: unknown;

  add(subject: string, error: unknown): void {
    if (isAborted(error) || error instanceof PoolChanged) this.#ended = error;
    else this.#errors.set(`${subject}: ${messageOf(error)}`, error);
  }

  /** The text is sorted, so that the same failures do not cause a second write. */
  throwIfAny(): void {
    if (this.#ended) throw this.#ended;
    const texts = [...this.#errors.keys()].sort();
    if (texts.length === 0) return;
    const more = texts.length > MAX_LISTED ? [`and ${texts.length - MAX_LISTED} more`] : [];
    throw new Error([...texts.slice(0, MAX_LISTED), ...more].join('; '), { cause: this.#errors.get(texts[0]!) });
  }
}
