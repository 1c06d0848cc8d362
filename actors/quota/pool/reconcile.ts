// One evaluation of a pool (Q18). Caches are enough to grant, as the ledger write is guarded. They are never enough
// to take away: a namespace is read live before it is deselected, and a claim before its entry changes (I4).
import { equal } from '../../../protocols/json/value.js';
import { hasFinalizer, withFinalizer, withoutFinalizer } from '../../../protocols/kubernetes/metadata.js';
import { isTerminating } from '../../../protocols/kubernetes/object.js';
import { readAmounts, type Amounts } from '../../../protocols/quota/amounts.js';
import { FINALIZER, QUOTA_CLAIM } from '../../../protocols/quota/names.js';
import type { LedgerEntry, QuotaClaim, QuotaPool, ResourceQuota } from '../../../protocols/quota/resources.js';
import type { Turn } from '../../kernel/turn.js';
import { allocate, demandOf, type Allocation } from '../../rules/quota/allocate.js';
import { isJoining, serving } from '../../rules/quota/assignment.js';
import { isAwaitedBy, poolOwnersOf } from '../../rules/quota/claim.js';
import { readLedger, reductions, sumsByNamespace } from '../../rules/quota/ledger.js';
import { withAllocation } from '../../rules/quota/pool.js';
import { overuseOf } from '../../rules/quota/resource-quota.js';
import { grants, rulingsOf, type Rulings } from '../../rules/quota/rulings.js';
import { factsOf, selectionOf } from '../../rules/quota/selection.js';
import { NO_POOL, type QuotaContext } from '../stores.js';
import { Authority } from './authority.js';
import { QuotaCheck } from './quota-check.js';
import { Failures, QuotaWriter } from './quota-writer.js';

const OURS = { name: FINALIZER };
const RECHECK_MS = 1000;
/** No watch tells when an admission policy stops refusing a quota. */
const REFUSAL_RECHECK_MS = 15_000;

export class PoolReconciler {
  readonly #turn: Turn<QuotaPool, unknown>;
  readonly #context: QuotaContext;
  readonly #failures = new Failures();
  readonly #authority: Authority;
  readonly #quotas: QuotaWriter;
  readonly #quotaCheck: QuotaCheck;
  readonly #hard: Amounts;
  /** Those assigned to the pool, by uid. */
  readonly #claims = new Map<string, QuotaClaim>();

  constructor(turn: Turn<QuotaPool, unknown>, context: QuotaContext) {
    const { stores } = context;
    this.#turn = turn;
    this.#context = context;
    this.#authority = new Authority(turn, stores.pools);
    this.#quotas = new QuotaWriter(turn, stores, this.#authority, this.#failures);
    this.#quotaCheck = new QuotaCheck(turn, context, this.#claims);
    this.#hard = readAmounts(turn.object.spec.quota.hard);
    for (const { object } of stores.claimsByPool.find(turn.object.metadata.name)) this.#note(object);
  }

  /** Says whether it is finished, or another reconcile has to follow at once. */
  async run(): Promise<boolean> {
    const [turn, hard, quotas] = [this.#turn, this.#hard, this.#quotas];
    const namespaces = await this.#selectNamespaces();
    if (namespaces.size > 0) await turn.write(withFinalizer(turn.object, OURS));

    const allocation = await this.#allocate(namespaces);
    const selected = (): Map<string, ResourceQuota> => new Map([...quotas.owned].filter(([it]) => namespaces.has(it)));
    const overuse = overuseOf(turn.object, allocation.ledger, selected().values());
    await turn.writeStatus(
      withAllocation(turn.object, hard, namespaces, allocation, overuse, this.#context.clock.now()),
    );
    await quotas.align(namespaces, sumsByNamespace(allocation.ledger));

    const [{ unsettled }, { refused }] = [quotas, this.#quotaCheck];
    await this.#announce(rulingsOf({ hard, allocation, claims: this.#claims, quotas: selected(), unsettled, refused }));

    if (unsettled.size > 0) turn.wakeIn(0);
    if (refused.size > 0) turn.wakeIn(REFUSAL_RECHECK_MS);
    this.#failures.throwIfAny();
    if (namespaces.size + allocation.ledger.size + quotas.owned.size === 0) await this.#dropFinalizer();
    return unsettled.size === 0;
  }

  async #selectNamespaces(): Promise<Set<string>> {
    const { object: pool, call } = this.#turn;
    const { namespaces } = this.#context.stores;
    const selected = new Set<string>();
    if (isTerminating(pool)) return selected;
    const { selects } = selectionOf(pool);
    for (const { key, digest } of namespaces.entries()) if (selects(digest)) selected.add(key);

    const check = async (name: string): Promise<void> => {
      try {
        const live = await namespaces.read({ name }, call);
        if (selects(live && factsOf(live))) selected.add(name);
      } catch (error) {
        selected.add(name);
        this.#failures.add(`Namespace ${name}`, error);
      }
    };
    await Promise.all((pool.status?.namespaces ?? []).filter((name) => !selected.has(name)).map(check));
    return selected;
  }

  /** Plans until the quotas can take the plan, every entry that it changes is checked live, and its cuts are made. */
  async #allocate(namespaces: ReadonlySet<string>): Promise<Allocation> {
    const pool = this.#turn.object;
    const ledger = readLedger(pool.status);
    const [checked, stuck] = [new Set<string>(), new Set<string>()];
    const { refused, voided } = this.#quotaCheck;
    const joining = this.#joining(namespaces);
    const situation = {
      pool,
      hard: this.#hard,
      ledger,
      namespaces,
      claims: this.#claims,
      stuck,
      joining,
      refused,
      voided,
    };
    for (;;) {
      const plan = allocate(demandOf(situation));
      if (!(await this.#quotaCheck.accepts(ledger, plan.ledger, this.#quotas.in(namespaces)))) continue;
      const changed = [...ledger].filter(([uid, entry]) => plan.ledger.get(uid) !== entry).map(([, e]) => e.stored);
      if (changed.length === 0) return plan;

      const unchecked = changed.filter(({ uid }) => !checked.has(uid));
      if (unchecked.length > 0) {
        await Promise.all(
          unchecked.map(async (entry) => ((await this.#check(entry)) ? checked : stuck).add(entry.uid)),
        );
        this.#authority.observed();
        continue;
      }
      const failed = await this.#quotas.lower(reductions(ledger, plan.ledger), namespaces);
      if (failed.length === 0) return plan;
      for (const { uid, namespace } of changed) if (failed.includes(namespace)) stuck.add(uid);
    }
  }

  /** Claims are assigned side by side, so a younger one may get here first. It must not overtake these. */
  #joining(namespaces: ReadonlySet<string>): QuotaClaim[] {
    const pool = serving(this.#turn.object, namespaces);
    const { claimsByPool } = this.#context.stores;
    const joining = [...new Set([pool.metadata.name, NO_POOL].flatMap((name) => claimsByPool.find(name)))]
      .filter(({ key }) => namespaces.has(key.split('/')[0]!))
      .map(({ object }) => object)
      .filter((claim) => isJoining(claim, pool));
    // One that chooses another pool does not wake this one.
    if (joining.length > 0) this.#turn.wakeIn(RECHECK_MS);
    return joining;
  }

  /** Replaces what the cache said of an entry's claim with a live read, and says whether that worked. */
  async #check({ name, namespace, uid }: LedgerEntry): Promise<boolean> {
    try {
      const live = await this.#context.stores.claims.read({ name, namespace }, this.#turn.call);
      this.#claims.delete(uid);
      if (live?.metadata.uid === uid) this.#note(live);
      return true;
    } catch (error) {
      this.#failures.add(`${QUOTA_CLAIM.kind} ${namespace}/${name}`, error);
      return false;
    }
  }

  #note(claim: QuotaClaim): void {
    if (claim.status?.pool?.uid === this.#turn.object.metadata.uid) this.#claims.set(claim.metadata.uid, claim);
  }

  async #announce(rulings: Rulings): Promise<void> {
    const known = this.#context.stores.rulings.of(this.#turn.key);
    const fresh = [...rulings].filter(([uid, ruling]) => !equal(ruling, known.get(uid))).map(([, it]) => it);
    // A frozen replica may be about to drop an entry for what its claim asked earlier. After the promise it must not.
    if (fresh.some(grants)) await this.#authority.seize();
    else if (fresh.length > 0) await this.#authority.confirm();
    if (this.#turn.isOwned) this.#context.stores.rulings.replace(this.#turn.key, rulings, fresh);
  }

  /** Waits for the claims first, or the garbage collector would take those that still name the pool as owner (Q38). */
  async #dropFinalizer(): Promise<void> {
    const { object: pool, call } = this.#turn;
    const { api, stores } = this.#context;
    const isHeld = (claim: QuotaClaim): boolean => holdsBack(claim, pool);
    if (!hasFinalizer(pool, OURS) || stores.claimsByPool.find(pool.metadata.name).some((it) => isHeld(it.object)))
      return;
    if ((await api.list<QuotaClaim>(QUOTA_CLAIM, {}, call)).some(isHeld)) return this.#turn.wakeIn(RECHECK_MS);
    await this.#turn.write(withoutFinalizer(pool, OURS));
  }
}

function holdsBack(claim: QuotaClaim, { metadata: { name, uid }, spec }: QuotaPool): boolean {
  if (isAwaitedBy(claim, { name, uid })) return true;
  return !spec.config?.deleteBoundResources && poolOwnersOf(claim).some((it) => it.uid === uid && it.name === name);
}
