// What the page's buttons do, through `poolkeeper/client`.
import { schemaError } from '../../actors/rules/provider/schema.js';
import type { Claim, Pool } from '../../protocols/api/resources.js';
import { own, type JsonObject } from '../../protocols/json/value.js';
import { isConflict } from '../../protocols/kubernetes/errors.js';
import { referenceTo } from '../../protocols/kubernetes/object.js';
import { checkName } from '../client/drafts.js';
import { ClaimError, type Booking, type Client, type Environment, type Extension } from '../client/index.js';
import { awaitsApproval } from './rows.js';
import type { View } from './view.js';
import type { Actions, Decision, Granted, Identity, Order } from './wire.js';

/** How long a form waits to hear whether the operator takes a request. After that, the claim's page tells. */
const VERDICT_MS = 4000;
const MOST_CONFLICTS = 5;
const MAX_MESSAGE_LENGTH = 1000;

export class ParameterFaults extends RangeError {
  constructor(readonly faults: Record<string, string>) {
    super(`Please correct ${Object.keys(faults).join(', ')}.`);
  }
}

export function actionsOf(client: Client, view: View): Actions {
  const { api, names } = client;
  const claimOf = ({ name, namespace, uid }: Identity): Promise<Environment> =>
    client.attach(name, { namespace: checkName('namespace', namespace), uid: uid ?? '' });
  const setOf = ({ name, namespace, uid }: Identity): Promise<Booking> =>
    client.attachSet(name, { namespace: checkName('namespace', namespace), uid: uid ?? '' });
  const granted = ({ endsAt, isLimited }: Extension): Granted => ({ endsAt: endsAt.getTime(), isLimited });

  /** By the operator's own rules for schemas, so that each fault can be shown beside its field. */
  function checkValues(provider: string | undefined, values: JsonObject): void {
    const faults = view.parametersOf(provider).flatMap(({ name, schema = {} }) => {
      const value = own(values, name) ?? undefined;
      const fault = value === undefined ? undefined : schemaError(schema, value, `The schema of ${name}`);
      return fault ? [[name, fault.split('\n')[0]!] as const] : [];
    });
    if (faults.length > 0) throw new ParameterFaults(Object.fromEntries(faults));
  }

  /** The client would attach to a namesake, which is not what someone who fills in a form means. */
  async function checkOrder(kind: 'claim' | 'claimSet', { provider, namespace, name, parameters }: Order) {
    checkValues(provider, parameters);
    const what = kind === 'claim' ? 'claim' : 'set';
    const reference = name && names.reference(kind, checkName(what, name), checkName('namespace', namespace));
    if (reference && (await api.get(reference)))
      throw new RangeError(`There is already a ${what} named ${name} in ${namespace}. Choose another name.`);
  }

  /** What the operator refuses outright is taken back, so that the form can be corrected and sent again. */
  async function accepted(made: Environment | Booking): Promise<Identity> {
    await made.accepted({ signal: AbortSignal.timeout(VERDICT_MS) }).catch(async (error: unknown) => {
      const isBound = 'claim' in made ? made.claim.status?.resourceHandle : made.set.status?.bound;
      const isRefused = error instanceof ClaimError && error.reason !== 'NotSeen' && made.isCreated && !isBound;
      if (!isRefused) return;
      await made.release();
      throw new ClaimError(error.reason, `It was refused: ${error.message.replace(/^.*? has failed \(\w+\): /, '')}`);
    });
    return { namespace: made.namespace, name: made.name, uid: made.uid };
  }

  /** The answer is for the request that the approver saw, and for no later one. */
  async function decideOne(seen: Decision['claims'][number], approval: JsonObject): Promise<void> {
    for (let conflicts = 0; ; conflicts++) {
      const { claim } = await claimOf(seen);
      const { generation, resourceVersion } = claim.metadata;
      if (!awaitsApproval(claim))
        throw new ClaimError('Conflict', `Someone else has already answered for ${seen.name}.`);
      if (generation !== seen.generation)
        throw new ClaimError('Conflict', `${seen.name} has changed since it was shown. Look at it again.`);
      try {
        const patch = { metadata: { resourceVersion }, status: { approval } };
        return void (await api.patch<Claim>(referenceTo(claim), patch, { subresource: 'status' }));
      } catch (error) {
        if (!isConflict(error) || conflicts >= MOST_CONFLICTS) throw error;
      }
    }
  }

  const editPool = (name: string, spec: JsonObject): Promise<Pool> =>
    api.patch<Pool>(names.reference('pool', checkName('pool', name)), { spec });

  return {
    async claim(order) {
      const { provider, namespace, name, lifespan, parameters } = order;
      await checkOrder('claim', order);
      return accepted(await client.create(provider, { namespace, name, lifespan, parameters }));
    },
    async book(order) {
      const { provider, namespace, name, lifespan, parameters, count, start, allOrNothing } = order;
      await checkOrder('claimSet', order);
      const options = { namespace, name, lifespan, parameters, count, start, allOrNothing };
      return accepted(await client.createSet(provider, options));
    },
    reveal: async (claim) => (await (await claimOf(claim)).refresh()).outputs,
    async update({ parameters, ...claim }) {
      const environment = await claimOf(claim);
      checkValues(environment.claim.spec.provider?.name, parameters);
      await environment.update({ parameters });
    },
    extend: async ({ by, ...claim }) => granted(await (await claimOf(claim)).extend(by)),
    release: async (claim) => (await claimOf(claim)).release(),
    extendSet: async ({ by, ...set }) => granted(await (await setOf(set)).extend(by)),
    releaseSet: async (set) => (await setOf(set)).release(),
    async decide({ claims, state, message }) {
      if (message && message.length > MAX_MESSAGE_LENGTH)
        throw new RangeError(`A message has at most ${MAX_MESSAGE_LENGTH} characters.`);
      for (const claim of claims) await decideOne(claim, { state, message: message || null });
    },
    async resize({ name, minAvailable }) {
      if (!Number.isSafeInteger(minAvailable) || minAvailable < 0)
        throw new RangeError('The size must be a whole number, from 0.');
      await editPool(name, { minAvailable });
    },
    async pause({ name, isPaused }) {
      const stored = await editPool(name, { paused: isPaused || null });
      if (isPaused && !stored.spec.paused)
        throw new RangeError(`${name} is not paused: its CRD has no spec.paused. Apply poolkeeper's own CRDs.`);
    },
  };
}
