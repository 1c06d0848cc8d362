import type { SetExplanation } from '../../../actors/rules/explain/claim-set.js';
import { explanationOf, type ClaimEvent, type Facts } from '../../../actors/rules/explain/explanation.js';
import { masked } from '../../../actors/rules/explain/masking.js';
import { didYouMean } from '../../../actors/rules/lint/finding.js';
import { positionsOf } from '../../../actors/rules/queue/positions.js';
import { ticketOf } from '../../../actors/rules/queue/ticket.js';
import type { QueuePosition } from '../../../protocols/api/queue.js';
import type { Claim, Handle, Pool, Provider } from '../../../protocols/api/resources.js';
import { ApiError } from '../../../protocols/kubernetes/errors.js';
import { toTimestamp, type KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { NAMESPACE } from '../../../protocols/quota/names.js';
import { openApi, type ConnectionFlags, type OpenApi } from '../connection.js';
import { screenOf } from '../layout.js';
import { printJson, type OutputFlags } from '../output.js';
import { listIfAllowed, locateOperator, requireKind, type Reader } from '../reading.js';
import { explainSet, setText } from './claim-set.js';
import { explanationText } from './text.js';

export interface ExplainFlags extends ConnectionFlags, OutputFlags {
  readonly namespace?: string;
  readonly eta?: boolean;
  readonly showSecrets?: boolean;
}

/** `NAME`, `NAMESPACE/NAME`, or what `kubectl get -o name` prints. */
const CLAIM = /^(?:(?:resourceclaims?(?:\.[-a-z0-9.]+)?|pkclaims?)\/|([-a-z0-9]+)\/)?([a-z0-9][-a-z0-9.]*)$/;
const SET_PREFIX = /^(?:resourceclaimsets?(?:\.[-a-z0-9.]+)?|pksets?)\//;

/** Gives the exit code. */
export async function run(argument: string, flags: ExplainFlags): Promise<number> {
  const [, prefix, name] = CLAIM.exec(argument.trim().replace(SET_PREFIX, '')) ?? [];
  if (!name) throw new Error(`"${argument}" is not the name of a claim; give NAME or NAMESPACE/NAME`);
  if (prefix && flags.namespace && prefix !== flags.namespace)
    throw new Error(`${argument} and -n ${flags.namespace} name different namespaces`);

  const open = await openApi(flags);
  try {
    const namespace = prefix || flags.namespace || open.namespace;
    const facts = await readSubject(open, namespace, name, SET_PREFIX.test(argument.trim()));
    if ('seats' in facts) {
      if (flags.output === 'json') printJson(facts);
      else process.stdout.write(`${setText(screenOf(), facts).join('\n')}\n`);
      return facts.state === 'failing' ? 1 : 0;
    }
    const now = open.runtime.clock.now();
    const whole = explanationOf(facts, now, flags.eta);
    const explanation = flags.showSecrets ? whole : masked(whole, facts.claim.spec);
    if (flags.output === 'json') printJson(explanation);
    else process.stdout.write(`${explanationText(screenOf(), explanation, now).join('\n')}\n`);
    return explanation.state === 'failing' ? 1 : 0;
  } finally {
    open.api.close();
  }
}

/** A bare name means the claim, and failing that the set. */
async function readSubject(
  open: OpenApi,
  namespace: string,
  name: string,
  isSet: boolean,
): Promise<Facts | SetExplanation> {
  const readSet = (): Promise<SetExplanation | undefined> =>
    explainSet(open, namespace, name, open.runtime.clock.now());
  if (!isSet)
    return readFacts(open, namespace, name).catch(async (error: unknown) => {
      const set = error instanceof ApiError ? undefined : await readSet();
      if (!set) throw error;
      return set;
    });
  await requireKind(open, 'claimSet');
  const set = await readSet();
  if (!set) throw new Error(`there is no ResourceClaimSet ${name} in ${namespace} that you may read`);
  return set;
}

interface Event extends KubernetesObject {
  type?: string;
  reason?: string;
  message?: string;
  eventTime?: string | null;
  lastTimestamp?: string | null;
  series?: { lastObservedTime?: string };
}

const MAX_EVENTS = 10;

/** Only the claim itself has to be readable. */
export async function readFacts(reader: Reader, namespace: string, name: string): Promise<Facts> {
  const { api } = reader;
  await requireKind(reader, 'claim');
  const claim = await api.get<Claim>(reader.names.reference('claim', name, namespace));
  if (!claim)
    throw new Error(`there is no ResourceClaim ${name} in ${namespace}${await suggestion(reader, namespace, name)}`);

  const names = await locateOperator(reader, claim.status?.resourceHandle?.namespace);
  const scope = { namespace: names.namespace };
  const [providers, pools, handles, events] = await Promise.all([
    listIfAllowed<Provider>(api, names.kinds.provider, scope),
    listIfAllowed<Pool>(api, names.kinds.pool, scope),
    // Bound handles may be very many, and carry this label (O25).
    listIfAllowed<Handle>(api, names.kinds.handle, { ...scope, labelSelector: `!${names.keys.claimName}` }),
    listIfAllowed<Event>(
      api,
      { apiVersion: 'v1', kind: 'Event' },
      { namespace, fieldSelector: `involvedObject.uid=${claim.metadata.uid}` },
    ),
  ]);
  const own = pools?.some(({ spec }) => spec.access)
    ? await listIfAllowed(api, NAMESPACE, { fieldSelector: `metadata.name=${namespace}` })
    : undefined;
  const labels = own?.[0] && { ...own[0].metadata.labels };
  return {
    names,
    claim,
    providers,
    pools,
    handles,
    labels,
    events: events && latest(events),
    position: await readPosition(reader, claim),
  };
}

/** The line for a `maxClaims` lies within the claim's namespace, and the queue for a handle takes in every namespace. */
async function readPosition({ api, names }: Reader, claim: Claim): Promise<QueuePosition | undefined> {
  const ticket = ticketOf(names, claim);
  if (!ticket) return undefined;
  const namespace = ticket.awaitsHandle ? undefined : claim.metadata.namespace;
  const claims = await listIfAllowed<Claim>(api, names.kinds.claim, { namespace });
  return claims && positionsOf(names, claims, ticket.awaitsHandle).get(ticket.uid);
}

async function suggestion({ api, names }: Reader, namespace: string, name: string): Promise<string> {
  const namesakes = await listIfAllowed(api, names.kinds.claim, { fieldSelector: `metadata.name=${name}` });
  if (namesakes?.[0]) return `; did you mean -n ${namesakes[0].metadata.namespace}?`;
  const neighbours = await listIfAllowed(api, names.kinds.claim, { namespace });
  return didYouMean(name, neighbours?.map(({ metadata }) => metadata.name) ?? []);
}

function latest(events: readonly Event[]): ClaimEvent[] {
  const timeOf = (event: Event): number =>
    Date.parse(
      event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp,
    );
  return events
    .toSorted((a, b) => timeOf(a) - timeOf(b))
    .slice(-MAX_EVENTS)
    .map((event) => {
      const { type = 'Normal', reason = '', message = '' } = event;
      return { at: toTimestamp(timeOf(event)), type, reason, message };
    });
}
