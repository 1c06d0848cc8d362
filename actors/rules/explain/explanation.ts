// What `explain` says, as data. This is also its JSON output.
import { missingPoolsOf } from '../../../protocols/api/missing-pools.js';
import type { Names } from '../../../protocols/api/names.js';
import type { QueuePosition } from '../../../protocols/api/queue.js';
import type {
  Claim,
  ClaimEntryStatus,
  ClaimStatus,
  Handle,
  Pool,
  Provider,
  State,
} from '../../../protocols/api/resources.js';
import { own, type JsonObject } from '../../../protocols/json/value.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import type { ObjectReference } from '../../../protocols/kubernetes/object.js';
import { poolsClosedTo } from '../access/terms.js';
import { assignProviders, initialise, runStages, validate } from '../claim/admission.js';
import { matchRequestOf } from '../claim/request.js';
import { asOf, stateOfClaim, type ClaimVerdict } from '../claim/state.js';
import type { Labels } from '../label-selector.js';
import { progressOf } from '../provider/kstatus.js';
import { contextOf, isObjectProvider } from '../provider/objects.js';
import { closest } from '../spelling.js';
import { leftoversOf } from '../handle/leftovers.js';
import { attempt, type Problem } from '../problems.js';
import type { Context } from '../provider/context.js';
import { entryNameOf } from '../provider/entries.js';
import { ticketOf } from '../queue/ticket.js';
import { matchingOf, type Matching } from './matching.js';
import { placeOf, type QueuePlace } from './queue.js';

export interface ClaimEvent {
  readonly at: string;
  readonly type: string;
  readonly reason: string;
  readonly message: string;
}

/** A list is absent if the user may not read it. */
export interface Facts {
  readonly names: Names;
  readonly claim: Claim;
  readonly providers?: readonly Provider[];
  readonly pools?: readonly Pool[];
  /** At least the unbound ones. */
  readonly handles?: readonly Handle[];
  /** Of the claim's namespace. Read only if a pool has access rules. */
  readonly labels?: Labels;
  readonly events?: readonly ClaimEvent[];
  /** Its exact position, if it waits and the claims that decide that may be read. */
  readonly position?: QueuePosition;
}

export interface ResourceLine {
  readonly name: string;
  readonly object?: ObjectReference;
  readonly state: 'ready' | 'pending' | 'failing';
  readonly message: string;
}

export interface Explanation extends ClaimVerdict {
  readonly namespace: string;
  readonly name: string;
  readonly advice?: string;
  /** The operator has not yet answered the latest change to the claim. */
  readonly outOfDate: boolean;
  /** The objects and values that an edit has left in place. */
  readonly leftovers?: string;
  /** Names the pools that it asks for and that do not exist, or did not when it was bound. */
  readonly missingPools?: string;
  readonly provider?: { readonly name: string; readonly parameterValues?: JsonObject };
  readonly queue?: QueuePlace;
  readonly handle?: { readonly name: string; readonly pool?: string };
  readonly lifespan?: ClaimStatus['lifespan'] & { readonly requestedEnd?: string };
  readonly costPerHour?: number;
  readonly summary?: JsonObject;
  readonly outputs?: JsonObject;
  /** The Secret that holds the outputs, and the names of those that only it has. It is never read. */
  readonly outputSecret?: { readonly name: string; readonly secretOutputs: readonly string[] };
  readonly claimant?: ClaimStatus['claimant'];
  readonly resources: ResourceLine[];
  /** For a claim that has a handle, this is how another like it would fare now. */
  readonly matching: Matching | { readonly unavailable: string };
  /** Oldest first; null if the user may not list them. */
  readonly events: readonly ClaimEvent[] | null;
}

export function explanationOf(facts: Facts, now: number, etaEnabled = false): Explanation {
  const { names, claim, providers } = facts;
  const { metadata, spec, status = {} } = claim;
  const verdict = asOf(stateOfClaim(names, claim), now);
  const byName = new Map(providers?.map((provider) => [provider.metadata.name, provider]));
  const context = contextOf({ names, now, etaEnabled }, byName);
  const observed = conditionOf(status.conditions, 'Ready')?.observedGeneration;
  return {
    namespace: metadata.namespace!,
    name: metadata.name,
    ...verdict,
    advice: adviceOn(verdict.reason, names, claim, [...byName.keys()]),
    outOfDate: observed !== undefined && observed < (metadata.generation ?? 0),
    leftovers: leftoversOf(claim)?.message,
    missingPools: missingPoolsOf(claim),
    provider: spec.provider && {
      name: spec.provider.name,
      parameterValues: status.provider?.parameterValues ?? spec.provider.parameterValues,
    },
    queue: placeOf(ticketOf(names, claim), status.queue, facts.position),
    handle: status.resourceHandle && { name: status.resourceHandle.name, pool: status.resourcePool?.name },
    lifespan: status.lifespan && { ...status.lifespan, requestedEnd: spec.lifespan?.end },
    costPerHour: status.costPerHour,
    summary: status.summary,
    outputs: status.outputs,
    outputSecret: status.outputSecretName
      ? { name: status.outputSecretName, secretOutputs: status.secretOutputNames ?? [] }
      : undefined,
    claimant: status.claimant,
    resources: status.resourceHandle
      ? (status.resources ?? []).map((entry, index) => lineOf(context, entry, index, verdict.state === 'ready'))
      : [],
    matching: compare(context, facts),
    events: facts.events ?? null,
  };
}

function lineOf(context: Context, entry: ClaimEntryStatus, index: number, isReady: boolean): ResourceLine {
  const provider = context.provider(entry.provider?.name ?? '');
  const { spec } = provider ?? {};
  const declared = isObjectProvider(provider) ? provider : undefined;
  const quoted = (check: string | undefined): string => (check ? `: ${check.trim().replace(/\s+/g, ' ')}` : '');
  const is = (state: ResourceLine['state'], message: string): ResourceLine => ({
    name: entry.name ?? entry.provider?.name ?? `entry ${index}`,
    object: entry.reference,
    state,
    message,
  });
  if (entry.validationError) return is('failing', entry.validationError);
  const progress = declared && entry.state ? progressOf(entry.state as State) : undefined;
  const why = progress && 'why' in progress ? progress.why : undefined;
  if (declared && entry.healthy === false) {
    const { failedWhen } = declared.object;
    return is('failing', failedWhen ? `meets its failedWhen${quoted(failedWhen)}` : (why ?? 'has failed'));
  }
  if (entry.healthy === false) return is('failing', `fails its healthCheck${quoted(spec?.healthCheck)}`);
  if (entry.waitingFor === 'Resource Definition') return is('failing', 'its definition cannot be built');
  if (entry.waitingFor === 'Linked ResourceProvider') {
    const waits = spec?.linkedResourceProviders?.flatMap((link) =>
      link.waitFor ? entryNameOf(link) + quoted(link.waitFor) : [],
    );
    return is(
      'pending',
      `waits for ${[...(declared?.uses.needs ?? []), ...(waits ?? [])].join(', and for ') || 'a linked resource'}`,
    );
  }
  if (entry.ready) return is('ready', 'ready');
  if (!entry.state && (isReady || declared?.object.when) && entry.ready === undefined && !entry.reference)
    return is('ready', 'is not wanted');
  if (!entry.state) return is('pending', 'does not exist yet');
  if (declared && entry.ready === false) {
    const { readyWhen } = declared.object;
    return is(
      'pending',
      readyWhen ? `does not meet its readyWhen yet${quoted(readyWhen)}` : (why ?? 'is not ready yet'),
    );
  }
  if (entry.ready === false)
    return is('pending', `does not pass its readinessCheck yet${quoted(spec?.readinessCheck)}`);
  return is('ready', 'exists');
}

function compare(
  context: Context,
  { names, claim, providers, pools = [], handles, labels }: Facts,
): Explanation['matching'] {
  if (!providers || !handles) {
    const what = providers ? 'handles' : 'providers';
    return { unavailable: `you may not list the ${what} in ${names.namespace}` };
  }
  if (providers.length === 0)
    return { unavailable: `there is no provider in ${names.namespace}; is --operator-namespace right?` };
  // Approval and the start time decide when a claim is matched, and not with what.
  const { claim: admitted, hold } = claim.status?.resourceHandle
    ? { claim, hold: undefined }
    : runStages(
        claim,
        assignProviders(context, () => [...providers]),
        initialise(context),
        validate(context, undefined),
      );
  const problems: Problem[] = [];
  const request = hold ? undefined : attempt(problems, () => matchRequestOf(context, admitted));
  const closedPools = labels && poolsClosedTo(pools, claim.metadata.namespace!, labels);
  if (request) return matchingOf(context, { ...request, closedPools }, pools, handles);
  const { reason, message } = hold ?? problems[0]!;
  if (reason === 'EtaDisabled')
    return { unavailable: 'its provider has eta templates, which run here only with --eta' };
  const isSaid = conditionOf(claim.status?.conditions, 'Ready')?.message === message;
  return { unavailable: isSaid ? 'that has to be mended first' : message };
}

const FOR_ADMINISTRATOR = 'An administrator has to mend the provider; `poolkeeper lint --cluster` shows where.';
const FOR_CLUSTER = 'An administrator has to mend this in the cluster. The operator keeps trying.';

/** What to do about each reason that a claim's conditions can give. */
function adviceOn(
  reason: string,
  names: Names,
  { metadata, spec, status }: Claim,
  providers: readonly string[],
): string | undefined {
  const named = spec.provider ? [spec.provider] : (spec.resources ?? []).flatMap(({ provider }) => provider ?? []);
  const missing = named.find(({ name }) => !providers.includes(name));
  const guess = missing && closest(missing.name, providers);
  const claim = `resourceclaims.${names.domain} ${metadata.name} -n ${metadata.namespace}`;
  const set = metadata.labels?.[names.keys.claimSet];
  const approval = JSON.stringify({ status: { approval: { state: 'approved' } } });
  return own(
    {
      ApprovalPending: `To approve it: kubectl patch ${claim} --subresource=status --type=merge -p '${approval}'`,
      ApprovalRejected: 'Delete the claim, or ask for the decision to be changed.',
      NotStarted: set
        ? `Its set takes it a lead time before that. See: poolkeeper explain pkset/${set} -n ${metadata.namespace}`
        : 'It starts by itself. To start it sooner, change spec.lifespan.start.',
      WaitingForSet: set && `See: poolkeeper explain pkset/${set} -n ${metadata.namespace}`,
      WaitingForHandle: 'It gets a matching handle, in its turn, when a pool makes one.',
      WaitingForPool: status?.cappedPool?.awaitedUntil
        ? 'To keep its cap, an administrator has to create the pool again under the same name.'
        : "It gets a handle, in its turn, when another claim gives one up or the pool's maxTotal is raised.",
      PoolMismatch: `Ask for what the pool builds, or remove ${spec.pools?.length ? 'spec.pools' : `the annotation ${names.keys.poolName}`}.`,
      AccessDenied: 'Ask an administrator for access. The claim goes on by itself once it has it.',
      LimitReached: 'It goes on, in its turn, when another such claim in this namespace ends or maxClaims is raised.',
      WaitTimedOut: 'Delete the claim, or lengthen spec.waitTimeout to put it back in the queue.',
      WaitingForOutputs: 'It goes on when the object has that field. If it never will, the provider has to be mended.',
      OutputSecretConflict: 'Set spec.outputSecretName to a name that is free, or delete that Secret.',
      AdoptionRefused: 'Ask for another name, or have the object that is in the way removed.',
      InvalidParameters: 'Correct spec.provider.parameterValues.',
      InvalidTemplate: 'Correct the template in spec.resources.',
      InvalidSpec: "Correct the claim's spec.",
      ProviderNotFound: `${guess ? `Did you mean ${guess}?` : 'Check the name.'} The claim goes on by itself once its provider exists.`,
      AmbiguousProvider: 'Name the provider in that entry of spec.resources.',
      Ignored: `To hand it back to the operator: kubectl label ${claim} ${names.keys.ignore}-`,
      NotSeen: `Check that the operator runs, with OPERATOR_DOMAIN=${names.domain}.`,
      ReplicaUnreachable: '`poolkeeper status --nats-url URL` shows which replicas can be heard.',
      Unhealthy: "The object's own status, in the claim's status.resources, should say what failed.",
      ObjectFailed:
        "The object's own status should say what failed. Change the claim's parameters, or make a new claim.",
      Held: 'An administrator has to restore its handle, or let it go with `poolkeeper brake release`.',
      WaitingForRestore: 'It goes on by itself, with the restored part if that comes in time.',
      RevisionNotFound: 'An administrator has to restore the revision, or run `poolkeeper rollout promote`.',
      Paused: 'It goes on when an administrator runs `poolkeeper resume`.',
      Terminating: 'The object is made again once its finalizers have let it go.',
      TemplateError: FOR_ADMINISTRATOR,
      InvalidDefinition: FOR_ADMINISTRATOR,
      InvalidDuration: FOR_ADMINISTRATOR,
      InvalidProvider: FOR_ADMINISTRATOR,
      LinkCycle: FOR_ADMINISTRATOR,
      Forbidden: FOR_CLUSTER,
      KindNotServed: FOR_CLUSTER,
      NamespaceNotFound: FOR_CLUSTER,
    },
    reason,
  );
}
