// One claim, by uid, as its claimant holds it.
import type { Claim } from '../../protocols/api/resources.js';
import { instantOf, wholeSeconds } from '../../protocols/api/time.js';
import { equal, type JsonObject } from '../../protocols/json/value.js';
import { conditionOf } from '../../protocols/kubernetes/conditions.js';
import { toTimestamp } from '../../protocols/kubernetes/object.js';
import { sleep } from '../../protocols/runtime/clock.js';
import { ClaimError } from './errors.js';
import { Held } from './held.js';
import { renewLease } from './lease.js';
import type { Duration, ParameterOptions, WaitOptions } from './options.js';
import { outputsOf, secretsAmong, type Outputs } from './outputs.js';
import { Parameters, valuesOf } from './parameters.js';
import { errorsOf, isObserved, progressOf, waiting, type Progress } from './progress.js';
import type { Session } from './session.js';
import { dateOf, millisecondsOf } from './times.js';
import { answered, failure, withoutRepeats } from './waits.js';
import { editSpec, reread, type ReleaseOptions } from './writes.js';

export interface Extension {
  readonly endsAt: Date;
  /** Whether a limit of the provider's gave less than was asked for. */
  readonly isLimited: boolean;
}

const SECRET_RETRY_MS = 500;

export class Environment extends Held<Claim> {
  /** The values that this client sent, while another reading of them may still be tried. */
  readonly #sent: Parameters | undefined;
  #outputs: Outputs = {};
  #stopRenewing?: () => void;

  /** Use a client's `claim`, `create` or `attach`. */
  constructor(session: Session, claim: Claim, isCreated: boolean, sent?: Parameters) {
    super(session, claim, isCreated, progressOf);
    this.#sent = sent;
  }

  /** The ResourceClaim as last seen. */
  get claim(): Claim {
    return this.object;
  }

  get endsAt(): Date | undefined {
    return dateOf(this.object.status?.lifespan?.end);
  }

  /** All outputs, the secret ones too, as of the last `ready`, `update` or `refresh`. */
  get outputs(): Outputs {
    return this.#outputs;
  }

  /** The names of the secret ones among them. */
  get secretOutputs(): readonly string[] {
    return secretsAmong(this.#outputs, this.object);
  }

  /** Renews the claim's lease, if it has one, until it is released or disposed of, or the process ends. */
  hold(): void {
    this.#stopRenewing ??= renewLease(this.session, this.object, !this.isCreated);
  }

  /** Waits until the operator has looked at the claim, and rejects with a ClaimError if it refuses it. */
  async accepted({ signal }: WaitOptions = {}): Promise<this> {
    // The operator gives some causes, such as a missing provider, a few seconds to pass.
    const isDecided = ({ status }: Claim): boolean =>
      Boolean(status?.resourceHandle) || conditionOf(status?.conditions, 'Failed')?.status !== 'Unknown';
    await this.#answer(signal, isDecided);
    while (this.progress.state === 'failed') await this.#sendOtherReadings(this.progress, signal);
    return this.progress.state === 'ready' ? this.ready({ signal }) : this;
  }

  /** Waits until the claim is ready, and reads its outputs. It rejects with a ClaimError if the claim fails. */
  async ready(waitOptions: WaitOptions = {}): Promise<this> {
    const { api, runtime } = this.session;
    const options = withoutRepeats(waitOptions);
    const { signal, onProgress } = options;
    for (;;) {
      const progress = await this.until(({ state }) => state !== 'waiting', options);
      if (progress.state === 'failed') {
        await this.#sendOtherReadings(progress, signal);
        continue;
      }
      const outputs = await outputsOf(api, this.object, signal);
      if (outputs) {
        this.#outputs = outputs;
        return this;
      }
      onProgress?.(waiting('WaitingForOutputs', 'The Secret with its outputs is missing'));
      await sleep(runtime.clock, SECRET_RETRY_MS, signal);
      signal?.throwIfAborted();
      this.object = await reread(this.session, this.object, signal);
    }
  }

  /** Reads the claim and its outputs again, without waiting for anything. */
  async refresh({ signal }: WaitOptions = {}): Promise<this> {
    this.object = await reread(this.session, this.object, signal);
    this.#outputs = (await outputsOf(this.session.api, this.object, signal)) ?? {};
    return this;
  }

  /** Moves the end later by this much, and waits until the operator has said what it grants. */
  async extend(duration: Duration, { signal }: WaitOptions = {}): Promise<Extension> {
    const ms = millisecondsOf('The extension', duration);
    return this.#moveEnd(signal, (claim) => {
      // A request that the operator has not answered yet is what the caller last heard of.
      const granted = isObserved(claim) ? claim.status?.lifespan?.end : undefined;
      const end = instantOf(granted ?? claim.spec.lifespan?.end ?? claim.status?.lifespan?.end);
      if (end !== undefined) return Math.max(end, this.session.runtime.clock.now()) + ms;
      const why = claim.status?.resourceHandle ? 'lasts until it is released' : 'has no environment yet';
      throw new ClaimError('NoEnd', `Claim ${this.name} ${why}, so there is no end to move`);
    });
  }

  /** Asks that it last at least this long from now. */
  async keepFor(duration: Duration, { signal }: WaitOptions = {}): Promise<Extension> {
    const end = this.session.runtime.clock.now() + millisecondsOf('The lifespan', duration);
    return this.#moveEnd(signal, (claim) => Math.max(end, instantOf(claim.status?.lifespan?.end) ?? 0));
  }

  /**
   * Changes parameters, and waits until the operator has accepted them; `ready` waits for their effect. Values that are
   * refused are taken back, because an invalid claim takes no other change either.
   */
  async update(options: ParameterOptions & WaitOptions): Promise<this> {
    const parameters = new Parameters(options);
    // A value that is given again keeps the type that it has.
    parameters.differFrom(valuesOf(this.object));
    let before: JsonObject | undefined;
    for (;;) {
      await this.#editValues((values) => ({ ...(before ??= values), ...parameters.values }), options.signal);
      const wanted = parameters.values;
      await this.#answer(options.signal, ({ status }) => {
        // Without conditions, only the accepted values show that the operator has looked.
        const { parameterValues: accepted = {}, validationErrors } = status?.provider ?? {};
        const isAccepted = Object.entries(wanted).every(([name, value]) => equal(accepted[name] ?? null, value));
        return Boolean(status?.conditions ?? validationErrors?.length) || isAccepted;
      });
      const errors = errorsOf(this.object);
      if (!errors) return this;
      if (parameters.reread(errors)) continue;
      await this.#editValues(() => before ?? {});
      throw new ClaimError('InvalidParameters', `Claim ${this.name} is unchanged: ${parameters.explain(errors)}`);
    }
  }

  override async release(options?: ReleaseOptions): Promise<void> {
    this.#stopRenewing?.();
    await super.release(options);
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    this.#stopRenewing?.();
    await super[Symbol.asyncDispose]();
  }

  async #answer(signal: AbortSignal | undefined, isAnswer: (claim: Claim) => boolean): Promise<void> {
    await answered(this.session, this.object, signal, (deadline) =>
      this.until(() => isObserved(this.object) && isAnswer(this.object), { signal: deadline }),
    );
  }

  async #sendOtherReadings(progress: Progress, signal?: AbortSignal): Promise<void> {
    const sent = this.#sent;
    if (!sent?.reread(progress.message))
      throw failure(this.object, { ...progress, message: sent?.explain(progress.message) ?? progress.message });
    const { resourceVersion } = (await this.#editValues((values) => ({ ...values, ...sent.values }), signal)).metadata;
    await this.#answer(signal, ({ metadata }) => metadata.resourceVersion !== resourceVersion);
  }

  async #editValues(change: (values: JsonObject) => JsonObject, signal?: AbortSignal): Promise<Claim> {
    const edit = ({ provider }: Claim['spec']): void => {
      if (!provider) throw new ClaimError('InvalidSpec', `Claim ${this.name} lists resources, and has no parameters`);
      provider.parameterValues = change(provider.parameterValues ?? {});
    };
    return (this.object = await editSpec(this.session, this.object, edit, signal));
  }

  async #moveEnd(signal: AbortSignal | undefined, choose: (claim: Claim) => number): Promise<Extension> {
    let wanted = 0;
    const edit = (spec: Claim['spec'], claim: Claim): void => {
      wanted = wholeSeconds(choose(claim));
      // A far-off request is granted bit by bit, and must not be taken back.
      if (wanted > (instantOf(spec.lifespan?.end) ?? 0)) spec.lifespan = { ...spec.lifespan, end: toTimestamp(wanted) };
    };
    this.object = await editSpec(this.session, this.object, edit, signal);
    const granted = (): number => (this.object.status?.resourceHandle ? this.endsAt?.getTime() : wanted) ?? wanted;
    await this.#answer(
      signal,
      ({ status }) => Boolean(conditionOf(status?.conditions, 'Ready')) || granted() >= wanted,
    );
    return { endsAt: new Date(granted()), isLimited: granted() < wanted };
  }
}
