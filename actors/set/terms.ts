// Asks a set's providers and pools what they give its seats.
import type { Claim, Pool } from '../../protocols/api/resources.js';
import { canonicalDuration } from '../../protocols/templates/durations.js';
import type { Replica } from '../replica/replica.js';
import { guardsAmong } from '../rules/access/terms.js';
import { assignProviders, runStages } from '../rules/claim/admission.js';
import { missingPools, poolsNamedBy } from '../rules/claim/pools.js';
import { Problem } from '../rules/problems.js';
import { governingProviders } from '../rules/provider/entries.js';
import { limitCapOf, poolCapOf, poolsServing } from '../rules/set/caps.js';
import { misfitsAmong, textOfMisfits, type Misfits } from '../rules/set/fit.js';
import { maxLeadMs, wantedLeadMs } from '../rules/set/lead-time.js';
import type { SetTerms } from '../rules/set/plan.js';
import type { Seat } from '../rules/set/seats.js';
import { faultsOfSet, isOutdated, seatDraft } from '../rules/set/template.js';
import { earlyEnd } from '../rules/set/warnings.js';
import { callOf, type SetCycle } from './context.js';

/** Throws what would refuse every seat. */
export async function termsOfSet(replica: Replica, cycle: SetCycle, seats: readonly Seat[]): Promise<SetTerms> {
  const { names, access } = replica;
  const { body: set, namespace = '' } = cycle;
  if (names.isIgnored(set))
    throw new Problem('Ignored', `It has the label ${names.keys.ignore}, so it gives up its turn and takes no seats`);
  const faults = faultsOfSet(names, set);
  if (faults[0]) throw new Problem('InvalidSpec', faults.map(({ message }) => message).join('; '));
  const caller = { call: callOf(cycle), dependOn: () => {}, wakeIn: cycle.requeue };
  const context = replica.context();
  const assign = assignProviders(context, () => replica.allProviders(caller));
  const { claim: draft, hold } = runStages(seatDraft(names, set, 0), assign);
  if (hold) throw new Problem(hold.reason, hold.message);

  const providers = governingProviders(context, draft);
  // Which links apply follows from templates, which a seat has rendered already.
  const rendered = seats.find(({ claim }) => claim?.status?.resources && !isOutdated(names, set, claim))?.claim;
  const linked = rendered?.status?.resources?.map(({ provider }) => context.provider(provider?.name ?? '')) ?? [];
  const pools = poolsServing(names, draft, providers, cycle.cache<Pool>(names.kinds.pool).list());
  const named = poolsNamedBy(names, draft);
  const missing = missingPools(named, pools);
  const isWarmOnly = [draft, ...providers].some(({ spec }) => spec.disableCreation);
  // Its seats would wait for a pool whose cap is not known yet, and share it with those of other sets.
  const isStranded = pools.length === 0 && isWarmOnly;
  if (missing && isStranded && set.spec.allOrNothing) throw new Problem('PoolNotFound', missing);
  const rules = await access.rulesFor(caller, namespace, guardsAmong([...providers, ...pools]));
  const open = pools.filter((pool) => !pool.spec.access || rules.has(pool));
  // If all that it names refuse the namespace, the first says why.
  const sole = named.length === 1 || (named.length > 1 && open.length === 0) ? pools.slice(0, 1) : [];
  const tenant = sole[0] ? undefined : { namespace, maxClaimsIn: (pool: Pool) => rules.get(pool)?.maxClaims };
  const isConfined = named.length > 0 || isWarmOnly;
  const misfits: Misfits = isConfined && open.length > 0 ? misfitsOf(replica, cycle, draft, open) : new Map();
  const fitting = open.filter(({ metadata }) => !misfits.has(metadata.name));
  // Pools that it does not name are worth a word only if they are all that there is.
  const unfitPools = named.length > 0 || fitting.length === 0 ? textOfMisfits(misfits, open) : undefined;
  const sources = [fitting, open].find(({ length }) => length > 0) ?? pools;
  const poolCaps = poolCapOf(names, draft, providers, sources, tenant);
  const ofProviders = providers.map((one) => rules.get(one)?.priority).find((one) => one !== undefined) ?? 0;
  const priorities = open.map((pool) => rules.get(pool)?.priority ?? ofProviders);
  const { limits, maxLifespan } = await access.termsFor(
    caller,
    namespace,
    guardsAmong([...providers, ...linked, ...sole]),
  );

  const [wanted, allowed] = [wantedLeadMs(set, pools), maxLeadMs(providers)];
  if (wanted > allowed && set.spec.leadTime && set.spec.start && !set.status?.start) {
    const message = `spec.leadTime asks for ${set.spec.leadTime}, and the provider's maxLeadTime allows ${canonicalDuration(allowed)}`;
    cycle.post({ type: 'Warning', reason: 'LeadTimeLimited', message });
  }
  return {
    caps: [...poolCaps, ...limits.map((limit) => limitCapOf(names, limit, namespace))],
    leadMs: Math.min(wanted, allowed),
    // Otherwise naming a further pool would lend it that pool's priority.
    priority: priorities.length > 0 ? Math.min(...priorities) : ofProviders,
    missingPools: missing,
    unfitPools,
    warnings: [missing, unfitPools, earlyEnd(set, providers, pools, maxLifespan)].filter((one) => one !== undefined),
    isPaused: providers.some(({ spec }) => spec.paused),
  };
}

/** The rest of the cycle is not put off, or a tenant could keep a turn by using up its share of evaluations. */
function misfitsOf(replica: Replica, cycle: SetCycle, draft: Claim, pools: readonly Pool[]): Misfits {
  const { tenantTime } = replica;
  const { body: set, memo } = cycle;
  const delay = tenantTime.deferral(set)?.requeueAfterMs;
  // With a seed, a random default gives the same answer in every cycle.
  const context = { ...replica.context(), seed: set.metadata.uid };
  if (delay) cycle.requeue(delay);
  else memo.misfits = tenantTime.spend(set, () => misfitsAmong(context, draft, pools));
  return memo.misfits ?? new Map();
}
