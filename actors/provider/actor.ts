// Each provider's actor says in a Ready condition whether the provider can work, and removes Poolboy's finalizers.
// Both are extras: Poolboy's CRD has no status for providers, and its grants allow no write to them (O30).
import { knownReason, type Reason } from '../../protocols/api/reasons.js';
import type { Provider } from '../../protocols/api/resources.js';
import { conditionOf, withConditions, type Verdict } from '../../protocols/kubernetes/conditions.js';
import { ApiError } from '../../protocols/kubernetes/errors.js';
import { withoutFinalizer } from '../../protocols/kubernetes/metadata.js';
import { isTerminating } from '../../protocols/kubernetes/object.js';
import { Warned, type Warnings } from '../../protocols/messages/provider.js';
import { providerShardKey } from '../../protocols/messages/shard-keys.js';
import { receive } from '../kernel/controller-options.js';
import type { Turn } from '../kernel/turn.js';
import type { Replica } from '../replica/replica.js';
import type { Finding } from '../rules/lint/finding.js';
import { lintProvider } from '../rules/lint/provider.js';
import { standingWarnings, withWarnings } from '../rules/provider/warnings.js';
import { isNewOnly, snapshotOf } from '../rules/rollout/revisions.js';
import { addCataloguePublisher } from './catalogue-publisher.js';
import { addRevisionCollector } from './revision-collector.js';

type ProviderTurn = Turn<Provider, { warnings?: Warnings }>;

const MAX_FINDINGS = 5;
/** A grant may be added while the operator runs, and no watch would say so. */
const FORBIDDEN_PAUSE_MS = 3_600_000;

export function addProviders(replica: Replica): void {
  const { kernel, names, finalizer, providers } = replica;
  const { clock, log } = kernel.runtime;
  const pausedUntil = { status: -Infinity, finalizers: -Infinity };

  addRevisionCollector(replica);
  addCataloguePublisher(replica);
  kernel.controller({
    for: providers,
    watches: [replica.watchProviders()],
    receives: [
      receive(Warned, {
        to: ({ name }) => replica.key(name),
        merge: (earlier, later) =>
          earlier.generation === later.generation
            ? { ...later, texts: [...new Set([...earlier.texts, ...later.texts])] }
            : later,
        handle: takeWarnings,
      }),
    ],
    reconcile,
    memory: (): ProviderTurn['memory'] => ({}),
    shardKey: ({ object }) => providerShardKey(object.metadata.name),
    priority: () => 'background',
    // One at a time, so that the first refusal is the only one.
    concurrency: 1,
  });

  /** One refusal speaks for all providers. */
  async function ifAllowed(part: keyof typeof pausedUntil, turn: ProviderTurn, write: () => Promise<void>) {
    try {
      if (clock.monotonic() >= pausedUntil[part]) return await write();
    } catch (error) {
      if (!(error instanceof ApiError) || error.code !== 403) throw error;
      pausedUntil[part] = clock.monotonic() + FORBIDDEN_PAUSE_MS;
      log.debug({}, `The operator may not write the ${part} of ResourceProviders, and does without`);
    }
    turn.wakeIn(pausedUntil[part] - clock.monotonic());
  }

  async function reconcile(turn: ProviderTurn): Promise<void> {
    if (names.isIgnored(turn.object)) return;
    if (turn.object.metadata.finalizers)
      await ifAllowed('finalizers', turn, () => turn.write(withoutFinalizer(turn.object, finalizer)));
    const provider = turn.object;
    if (isTerminating(provider)) return;
    const context = replica.context(turn);
    const verdict = verdictOf(provider, lintProvider(provider, context));
    const shown = conditionOf(provider.status?.conditions, 'Ready');
    const warnings = standingWarnings(provider, turn.memory.warnings);
    const judged = withConditions(provider.status?.conditions, [verdict], replica.now);
    const conditions = withWarnings(judged, provider, warnings, replica.now);

    const { subresources } = await kernel.api.resolve(providers.kind, turn.call);
    if (subresources.includes('status'))
      await ifAllowed('status', turn, () => turn.writeStatus({ ...provider.status, conditions }));
    if (verdict.status === 'False' && shown?.message !== conditionOf(conditions, 'Ready')?.message)
      turn.warn(verdict.reason, verdict.message);
    if (isNewOnly(provider)) await replica.revisions.keep(snapshotOf(context, provider), turn.call);
  }
}

/** Every handle of the provider reports the same, so only what is new gets an event. */
function takeWarnings(turn: ProviderTurn, heard: Warnings): void {
  const known = standingWarnings(turn.object, turn.memory.warnings);
  const texts = standingWarnings(turn.object, turn.memory.warnings, heard);
  if (texts.length === known.length) return;
  turn.memory.warnings = { ...heard, texts };
  for (const message of texts.slice(known.length)) turn.post({ type: 'Warning', reason: 'ApiWarning', message });
  turn.requeue();
}

/** Only errors make it False. Warnings are for `poolkeeper lint`. */
function verdictOf({ metadata }: Provider, findings: readonly Finding[]): Verdict<Reason> {
  const common = { type: 'Ready', observedGeneration: metadata.generation };
  const errors = findings.filter(({ severity }) => severity === 'error');
  if (!errors[0]) return { ...common, status: 'True', reason: 'Valid', message: 'No fault was found' };
  const shown = errors.slice(0, MAX_FINDINGS).map(({ field, message }) => `${field}: ${message}`);
  if (errors.length > MAX_FINDINGS) shown.push(`and ${errors.length - MAX_FINDINGS} more`);
  return { ...common, status: 'False', reason: knownReason(errors[0].reason), message: shown.join('; ') };
}
