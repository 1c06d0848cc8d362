// One reconcile's dry runs of the quotas that a planned ledger calls for, and the claims that they rule out (Q60).
import type { Verdict } from '../../../protocols/kubernetes/conditions.js';
import { isNamespaceTerminating, isNotFound, isOutrightRefusal } from '../../../protocols/kubernetes/errors.js';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { readAmounts, sameAmounts, writeAmounts, type Amounts } from '../../../protocols/quota/amounts.js';
import type { QuotaClaim, QuotaPool, ResourceQuota } from '../../../protocols/quota/resources.js';
import { messageOf } from '../../../protocols/runtime/log.js';
import { patchBetween } from '../../kernel/patch.js';
import type { Turn } from '../../kernel/turn.js';
import { isInUse } from '../../rules/quota/claim.js';
import { byNamespace, type Entry, type Ledger } from '../../rules/quota/ledger.js';
import { findRefused, inForce, MAX_REFUSALS, refusalOf } from '../../rules/quota/refusals.js';
import { controlProblem, limitsOf, managed, newQuota, refusesOnlyNewScopes } from '../../rules/quota/resource-quota.js';
import type { QuotaContext } from '../stores.js';

export class QuotaCheck {
  /** The `Exhausted` condition of each claim that is ruled out, by uid. It keeps the entry that it has. */
  readonly refused = new Map<string, Verdict>();
  /** Those whose stored entry never came into force, and goes. */
  readonly voided = new Set<string>();
  readonly #turn: Turn<QuotaPool, unknown>;
  readonly #context: QuotaContext;
  readonly #claims: ReadonlyMap<string, QuotaClaim>;
  readonly #answers = new Map<string, string | undefined>();

  constructor(turn: Turn<QuotaPool, unknown>, context: QuotaContext, claims: ReadonlyMap<string, QuotaClaim>) {
    this.#turn = turn;
    this.#context = context;
    this.#claims = claims;
  }

  /** Says whether the plan stands. `quotas` has each selected namespace. */
  async accepts(stored: Ledger, plan: Ledger, quotas: Map<string, ResourceQuota | undefined>): Promise<boolean> {
    const before = this.refused.size + this.voided.size;
    const checks = [...byNamespace(plan)].filter(([namespace]) => quotas.has(namespace));
    await Promise.all(checks.map(([name, entries]) => this.#check(name, entries, stored, quotas.get(name))));
    return this.refused.size + this.voided.size === before;
  }

  async #check(namespace: string, planned: Entry[], stored: Ledger, quota: ResourceQuota | undefined): Promise<void> {
    const isStored = (entry: Entry): boolean => stored.get(entry.stored.uid) === entry;
    const staying = planned.flatMap((entry) => stored.get(entry.stored.uid) ?? []);
    const held = inForce(staying, quota);
    const wanted = planned.filter((entry) => !isStored(entry) || !held.has(entry.stored.uid));
    const objections = await findRefused(held, wanted, (claimed) => this.#ask(namespace, quota, claimed));
    if (objections.size === 0) return;

    const now = this.#context.clock.now();
    for (const entry of wanted) {
      const { uid } = entry.stored;
      const [claim, objection] = [this.#claims.get(uid), objections.get(uid)];
      if (!claim || objection === undefined) continue;
      this.refused.set(uid, refusalOf(claim, objection, now));
      if (isStored(entry) && !isInUse(claim)) this.voided.add(uid);
    }

    const others = [...this.#claims].filter(([, claim]) => claim.metadata.namespace === namespace);
    if (others.filter(([uid]) => this.refused.has(uid)).length < MAX_REFUSALS) return;
    for (const [uid, claim] of others) {
      const entry = stored.get(uid);
      if (this.refused.has(uid) || (entry && sameAmounts(entry.amounts, readAmounts(claim.spec.claim)))) continue;
      this.refused.set(uid, refusalOf(claim, `${MAX_REFUSALS} other claims in this namespace are refused`, now));
    }
  }

  async #ask(namespace: string, quota: ResourceQuota | undefined, claimed: Amounts): Promise<string | undefined> {
    const question = JSON.stringify([namespace, writeAmounts(claimed)]);
    if (!this.#answers.has(question)) this.#answers.set(question, await this.#dryRun(namespace, quota, claimed));
    return this.#answers.get(question);
  }

  /** Only a clear no counts. After any other failure the real write is tried, and no claim is told before it works. */
  async #dryRun(namespace: string, quota: ResourceQuota | undefined, claimed: Amounts): Promise<string | undefined> {
    const [pool, { api }] = [this.#turn.object, this.#context];
    const [limits, options] = [limitsOf(pool, claimed), { ...this.#turn.call, dryRun: true }];
    const problem = quota && controlProblem(quota, pool);
    if (problem) return problem;
    try {
      const patch = quota && patchBetween(quota, managed(quota, pool, limits));
      if (patch) await api.patch(referenceTo(quota), patch, options);
      if (!quota) await api.create(managed(newQuota(pool, namespace), pool, limits), options);
    } catch (error) {
      const isPassing = isNotFound(error) || isNamespaceTerminating(error) || refusesOnlyNewScopes(error);
      if (isOutrightRefusal(error) && !isPassing) return messageOf(error);
    }
    return undefined;
  }
}
