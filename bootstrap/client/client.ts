// Makes claims and sets, or attaches to those that exist.
import { setMaxListeners } from 'node:events';
import { catalogueKind, type CatalogueEntry } from '../../protocols/api/catalogue.js';
import type { ClaimSet } from '../../protocols/api/claim-set.js';
import { Names } from '../../protocols/api/names.js';
import type { Claim } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';
import { KubernetesClient } from '../../protocols/kubernetes/client.js';
import { connect as connectTransport } from '../../protocols/kubernetes/connect.js';
import type { TargetOptions } from '../../protocols/kubernetes/kubeconfig.js';
import type { Kind, KubernetesObject } from '../../protocols/kubernetes/object.js';
import { withServerTime } from '../../protocols/kubernetes/server-clock.js';
import { systemClock } from '../../protocols/runtime/clock.js';
import { messageOf, silentLogger } from '../../protocols/runtime/log.js';
import { noMetrics } from '../../protocols/runtime/metrics.js';
import { systemRandom } from '../../protocols/runtime/random.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import { Booking } from './booking.js';
import { checkName, claimDraft, setDraft } from './drafts.js';
import { Environment } from './environment.js';
import { ClaimError } from './errors.js';
import { Feeds } from './feeds.js';
import { ownScope } from './follow.js';
import { lastsFor, withLifespanFromReady } from './lifespan.js';
import { checkOptions, type ClaimOptions, type RequestOptions, type SetOptions } from './options.js';
import { Parameters, valuesOf } from './parameters.js';
import type { Session } from './session.js';
import { unlessAborted } from './waits.js';
import { obtain, titleOf } from './writes.js';

export interface ClientParts {
  readonly api: KubernetesApi;
  readonly names: Names;
  readonly runtime: Runtime;
  /** Where claims go unless a call says otherwise. */
  readonly namespace: string;
  /** Is told what the API server warns of, and when a lease cannot be renewed. */
  readonly onWarning?: (text: string) => void;
  /** Is called when the client is closed. */
  readonly onClose?: () => void;
}

export interface ConnectOptions extends TargetOptions {
  /** By default the context's, or the Pod's. */
  readonly namespace?: string;
  /** The API group. By default `OPERATOR_DOMAIN`, then poolboy.gpte.redhat.com. */
  readonly domain?: string;
  /** By default `process.emitWarning`. */
  readonly onWarning?: (text: string) => void;
}

export interface AttachOptions {
  readonly namespace?: string;
  /** With it, a namesake counts as not found. */
  readonly uid?: string;
  readonly signal?: AbortSignal;
}

const DEFAULT_LEASE = '2m';
/** Enough to ride out the restart of an API server, and few enough that a wrong address is reported in seconds. */
const RETRIES = 4;

/** Finds the cluster as kubectl does. It sends no request. */
export async function connect(options: ConnectOptions = {}): Promise<Client> {
  const { env = process.env, onWarning = (text) => process.emitWarning(text) } = options;
  const { transport, namespace } = await connectTransport(options);
  const runtime = withServerTime({ clock: systemClock, random: systemRandom, log: silentLogger, metrics: noMetrics });
  const api = new KubernetesClient(transport, runtime, { retries: RETRIES, throttledRetries: 8 });
  const names = new Names('', options.domain || env.OPERATOR_DOMAIN || undefined, env.OPERATOR_VERSION || undefined);
  const onClose = (): void => api.close();
  return new Client({
    api,
    names,
    runtime,
    namespace: options.namespace ?? namespace ?? 'default',
    onWarning,
    onClose,
  });
}

export class Client implements AsyncDisposable {
  /** The connection, for whatever else the program asks of the cluster. */
  readonly api: KubernetesApi;
  readonly names: Names;
  readonly runtime: Runtime;
  readonly namespace: string;
  readonly #session: Session;
  readonly #closing = new AbortController();
  #claimant: Promise<string | undefined> | undefined;

  /** For a connection that exists already. Otherwise use `connect`. */
  constructor({ api, names, runtime, namespace, onWarning, onClose }: ClientParts) {
    [this.api, this.names, this.runtime, this.namespace] = [api, names, runtime, namespace];
    const closed = this.#closing.signal;
    setMaxListeners(0, closed);
    if (onClose) closed.addEventListener('abort', onClose);
    const feeds = new Feeds(api, runtime.clock);
    this.#session = {
      api,
      names,
      runtime,
      feeds,
      closed,
      id: runtime.random.hex(8),
      warn: (text) => onWarning?.(text),
    };
  }

  /**
   * Claims an environment, and waits until it is ready and its outputs are in hand. If that fails or is called off, a
   * claim that this call made is released.
   */
  async claim(provider: string, options: ClaimOptions = {}): Promise<Environment> {
    const { lease = DEFAULT_LEASE, lifespan, namespace = this.namespace } = options;
    // The watch opens beside the create, and not after it.
    const feed = this.#session.feeds.open(this.names.kinds.claim, ownScope(this.#session, namespace), () => undefined);
    try {
      const environment = await this.create(provider, { ...options, lease });
      if (lease !== false) environment.hold();
      if (options.until === 'accepted')
        return await this.#orDispose(environment, options.signal, () => environment.accepted(options));
      const ready = (): Promise<Environment> => environment.ready(options);
      return await this.#orDispose(environment, options.signal, () =>
        lifespan === undefined ? ready() : withLifespanFromReady(this.#session, environment, lifespan, ready),
      );
    } finally {
      feed.close();
    }
  }

  /** Makes the claim, or attaches to the one of that name, and does not wait for it. */
  async create(provider: string, options: ClaimOptions = {}): Promise<Environment> {
    checkOptions('claim', options);
    const { namespace = this.namespace, lifespan, signal } = options;
    const parameters = await this.#parametersFor(provider, options);
    const request = { provider, namespace, values: parameters.values, options };
    const claimant = await this.#prepare(this.names.kinds.claim, signal);
    const draft = claimDraft(this.#session, { ...request, claimant });
    const { object, isCreated } = await obtain<Claim>(this.#session, draft, options);
    const environment = new Environment(this.#session, object, isCreated, isCreated ? parameters : undefined);
    if (isCreated) {
      if (options.lease) environment.hold();
      return environment;
    }
    if (object.spec.provider?.name !== provider) throw taken(object, 'another provider');
    const others = parameters.differFrom(valuesOf(object));
    if (others.length > 0 && !options.update) throw taken(object, `another value of ${others.join(', ')}`);
    if (others.length > 0) await environment.update(options);
    if (lifespan !== undefined && !lastsFor(this.#session, object, lifespan))
      await environment.keepFor(lifespan, { signal });
    return environment;
  }

  /** A claim that exists, as it is now. Nothing is written, and it is not released at the end of an `await using`. */
  async attach(name: string, options: AttachOptions = {}): Promise<Environment> {
    return new Environment(this.#session, await this.#find<Claim>('claim', name, options), false);
  }

  /** Books seats, and waits until all are ready. If that fails or is called off, a set that it made is released. */
  async claimSet(provider: string, options: SetOptions): Promise<Booking> {
    const booking = await this.createSet(provider, options);
    return this.#orDispose(booking, options.signal, () =>
      options.until === 'accepted' ? booking.accepted(options) : booking.ready(options),
    );
  }

  /** Makes the set, or attaches to the one of that name, and does not wait for it. */
  async createSet(provider: string, options: SetOptions): Promise<Booking> {
    checkOptions('set', options);
    const { namespace = this.namespace, signal } = options;
    const parameters = await this.#parametersFor(provider, options);
    const request = { provider, namespace, values: parameters.values, options };
    const claimant = await this.#prepare(this.names.kinds.claimSet, signal);
    const draft = setDraft(this.#session, { ...request, claimant });
    const { object, isCreated } = await obtain<ClaimSet>(this.#session, draft, options);
    if (isCreated) return new Booking(this.#session, object, true, parameters);
    const choice = object.spec.template.spec.provider;
    if (choice?.name !== provider) throw taken(object, 'another provider');
    const others = [
      ...parameters.differFrom(choice.parameterValues ?? {}),
      ...(object.spec.count === options.count ? [] : ['count']),
      ...(['start', 'end'] as const).filter(
        (time) => options[time] !== undefined && instantOf(object.spec[time]) !== instantOf(draft.spec[time]),
      ),
    ];
    if (others.length > 0) throw taken(object, `another value of ${others.join(', ')}`);
    return new Booking(this.#session, object, false);
  }

  /** A set that exists, as it is now. */
  async attachSet(name: string, options: AttachOptions = {}): Promise<Booking> {
    return new Booking(this.#session, await this.#find<ClaimSet>('claimSet', name, options), false);
  }

  /** Ends every wait, watch and renewal. It releases nothing. */
  close(): void {
    this.#session.feeds.close();
    this.#closing.abort(new Error('The client has been closed'));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return Promise.resolve(this.close());
  }

  /** The catalogue only saves a wrong guess, so it does not matter why it cannot be read. */
  async #parametersFor(provider: string, options: RequestOptions): Promise<Parameters> {
    const parameters = new Parameters(options);
    if (!parameters.isAmbiguous) return parameters;
    const { signal } = options;
    const reading = this.api.get<CatalogueEntry>({ ...catalogueKind(this.names), name: provider }, { signal });
    const entry = await unlessAborted(
      reading.catch(() => undefined),
      signal,
    );
    parameters.prefer(entry?.spec.parameters ?? []);
    return parameters;
  }

  /** Gives the user's name. The first answer also sets the clock to the API server's, by which ends are judged. */
  async #prepare(kind: Kind, signal: AbortSignal | undefined): Promise<string | undefined> {
    this.#claimant ??= whoAmI(this.api).catch(() => (this.#claimant = undefined));
    const answers = Promise.all([this.#claimant, this.api.resolve(kind, { signal })]);
    return (await unlessAborted(answers, signal))[0];
  }

  async #find<T extends KubernetesObject>(
    kind: 'claim' | 'claimSet',
    name: string,
    options: AttachOptions,
  ): Promise<T> {
    const { namespace = this.namespace, uid, signal } = options;
    const what = kind === 'claim' ? 'claim' : 'set';
    const found = await this.api.get<T>(this.names.reference(kind, checkName(what, name), namespace), { signal });
    if (found && (uid === undefined || found.metadata.uid === uid)) return found;
    const which = found ? `${name} with the uid ${uid}` : name;
    throw new ClaimError('NotFound', `There is no ${what} ${which} in the namespace ${namespace}`);
  }

  async #orDispose<T>(
    held: Environment | Booking,
    signal: AbortSignal | undefined,
    wait: () => Promise<T>,
  ): Promise<T> {
    try {
      return await wait();
    } catch (error) {
      await held[Symbol.asyncDispose]().catch((refusal: unknown) =>
        this.#session.warn(`${held.name} could not be released: ${messageOf(refusal)}`),
      );
      signal?.throwIfAborted();
      throw error;
    }
  }
}

const taken = (object: KubernetesObject, difference: string): ClaimError =>
  new ClaimError('AlreadyExists', `${titleOf(object)} exists already, with ${difference}`);

/** Any user may ask this. */
export async function whoAmI(api: KubernetesApi): Promise<string | undefined> {
  const { status } = await api.create({
    apiVersion: 'authentication.k8s.io/v1',
    kind: 'SelfSubjectReview',
    metadata: {},
  });
  return (status as { userInfo?: { username?: string } } | undefined)?.userInfo?.username;
}
