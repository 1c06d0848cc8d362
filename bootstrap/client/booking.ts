// One ResourceClaimSet, by uid, and its seats.
import { seatName, type ClaimSet } from '../../protocols/api/claim-set.js';
import type { Claim } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import { equal } from '../../protocols/json/value.js';
import { isTerminating, toTimestamp } from '../../protocols/kubernetes/object.js';
import { sleep } from '../../protocols/runtime/clock.js';
import type { Extension } from './environment.js';
import { ClaimError } from './errors.js';
import { follow } from './follow.js';
import { Held } from './held.js';
import type { Duration, WaitOptions } from './options.js';
import { outputsOf, secretsAmong, type Outputs } from './outputs.js';
import type { Parameters } from './parameters.js';
import { progressOf, progressOfSet, waiting, type Progress } from './progress.js';
import type { Session } from './session.js';
import { dateOf, millisecondsOf } from './times.js';
import { answered, failure, withoutRepeats } from './waits.js';
import { editSpec, reread } from './writes.js';

export interface Seat {
  /** The name of its claim. */
  readonly name: string;
  readonly progress: Progress;
  readonly endsAt?: Date;
  /** Empty until the seat is ready. */
  readonly outputs: Outputs;
  /** The names of the secret ones among them. */
  readonly secretOutputs: readonly string[];
}

/** With these, a set that has no seats is about to make them. */
const BEFORE_SEATS = ['NotSeen', 'NotStarted', 'Provisioning', 'WaitingForRoom'];
const CATCH_UP_MS = 200;
const NO_CLAIM = waiting('NoClaim', 'It has ended, or has not been made yet');

export class Booking extends Held<ClaimSet> {
  readonly #sent: Parameters | undefined;
  #seats: readonly Seat[] = [];

  /** Use a client's `claimSet`, `createSet` or `attachSet`. */
  constructor(session: Session, set: ClaimSet, isCreated: boolean, sent?: Parameters) {
    super(session, set, isCreated, progressOfSet);
    this.#sent = sent;
  }

  /** The ResourceClaimSet as last seen. */
  get set(): ClaimSet {
    return this.object;
  }

  /** In their order, as of the last `ready` or `refresh`. */
  get seats(): readonly Seat[] {
    return this.#seats;
  }

  /** Waits until the operator has looked at the set and its first seat, and rejects if it refuses either. */
  async accepted({ signal }: WaitOptions = {}): Promise<this> {
    await answered(this.session, this.object, signal, async (deadline) => {
      const options = { signal: deadline };
      for (;;) {
        let progress = await this.until(
          ({ reason }) => !BEFORE_SEATS.includes(reason) || Boolean(this.object.status?.seats && reason !== 'NotSeen'),
          options,
        );
        if (progress.state === 'waiting' && this.isCreated) progress = await this.#verdictOnFirstSeat(options);
        if (progress.state !== 'failed') return;
        await this.#sendOtherReadings(progress, deadline);
      }
    });
    return this.refresh({ signal });
  }

  /** Waits until every seat is ready, and reads their outputs. It rejects with a ClaimError if the set fails. */
  async ready(waitOptions: WaitOptions = {}): Promise<this> {
    const options = withoutRepeats(waitOptions);
    for (;;) {
      const progress = await this.until(({ state }) => state !== 'waiting', options);
      if (progress.state !== 'failed') return this.refresh(options);
      await this.#sendOtherReadings(progress, options.signal);
    }
  }

  /** Reads the set, its seats and their outputs again, without waiting for anything. */
  async refresh({ signal }: WaitOptions = {}): Promise<this> {
    this.object = await reread(this.session, this.object, signal);
    const claims = new Map((await this.#claims(signal)).map((claim) => [claim.metadata.name, claim]));
    const read = async (name: string): Promise<Seat> => {
      const claim = claims.get(name);
      if (!claim) return { name, progress: NO_CLAIM, outputs: {}, secretOutputs: [] };
      const progress = progressOf(claim);
      const outputs = (progress.state === 'ready' && (await outputsOf(this.session.api, claim, signal))) || {};
      const endsAt = dateOf(claim.status?.lifespan?.end);
      return { name, progress, endsAt, outputs, secretOutputs: secretsAmong(outputs, claim) };
    };
    const names = Array.from({ length: this.object.spec.count }, (_, index) => seatName(this.name, index));
    this.#seats = await Promise.all(names.map(read));
    return this;
  }

  /** Moves the set's end later by this much. The result is the earliest end that a seat is granted. */
  async extend(duration: Duration, { signal }: WaitOptions = {}): Promise<Extension> {
    const ms = millisecondsOf('The extension', duration);
    this.object = await reread(this.session, this.object, signal);
    if (this.progress.reason === 'Ended') throw failure(this.object, this.progress);
    const ends = (await this.#claims(signal)).flatMap(({ status }) => instantOf(status?.lifespan?.end) ?? []);
    const edit = (spec: ClaimSet['spec']): void => {
      const end = instantOf(spec.end) ?? Math.max(...ends);
      if (end === -Infinity) throw new ClaimError('NoEnd', `Set ${this.name} has no end to move`);
      spec.end = toTimestamp(Math.max(end, this.session.runtime.clock.now()) + ms);
    };
    this.object = await editSpec(this.session, this.object, edit, signal);
    const wanted = instantOf(this.object.spec.end)!;
    const granted = await answered(this.session, this.object, signal, async (deadline) => {
      await this.until(({ reason }) => reason !== 'NotSeen', { signal: deadline });
      const [seat] = (await this.#claims(deadline)).filter(({ status }) => status?.resourceHandle);
      const hasAnswer = (claim: Claim): boolean => instantOf(claim.spec.lifespan?.end) === wanted;
      const answer = seat && (await this.#seatWhen(seat, hasAnswer, { signal: deadline }));
      return instantOf(answer?.status?.lifespan?.end) ?? wanted;
    });
    return { endsAt: new Date(granted), isLimited: granted < wanted };
  }

  async #claims(signal?: AbortSignal): Promise<Claim[]> {
    const { api, names } = this.session;
    const scope = { namespace: this.namespace, labelSelector: `${names.keys.claimSet}=${this.name}` };
    const claims = await api.list<Claim>(names.kinds.claim, scope, { signal });
    return claims.filter(({ metadata }) => metadata.ownerReferences?.some(({ uid }) => uid === this.uid));
  }

  /** The first version of a seat that the operator has answered and that passes the test. Undefined if it goes. */
  async #seatWhen(seat: Claim, test: (claim: Claim) => boolean, options: WaitOptions): Promise<Claim | undefined> {
    for await (const claim of follow(this.session, seat, options))
      if (test(claim) && progressOf(claim).reason !== 'NotSeen') return claim;
    return undefined;
  }

  /** Parameters are checked on the seats, so a set that starts next week shows a wrong value only there. */
  async #verdictOnFirstSeat(options: WaitOptions): Promise<Progress> {
    const values = this.object.spec.template.spec.provider?.parameterValues;
    const [seat] = await this.#claims(options.signal);
    const isCurrent = (claim: Claim): boolean => equal(claim.spec.provider?.parameterValues, values);
    const answer = seat && (await this.#seatWhen(seat, isCurrent, options));
    return answer && !isTerminating(answer) ? progressOf(answer) : this.progress;
  }

  async #sendOtherReadings(progress: Progress, signal?: AbortSignal): Promise<void> {
    const sent = this.#sent;
    if (sent?.refusals.length && progress.reason === 'InvalidParameters') {
      // The set may still be repeating what a seat said of the earlier reading.
      const verdict = await this.#verdictOnFirstSeat({ signal });
      if (verdict.state !== 'failed') {
        await sleep(this.session.runtime.clock, CATCH_UP_MS, signal);
        this.object = await reread(this.session, this.object, signal);
        return;
      }
      progress = verdict;
    }
    if (!sent?.reread(progress.message))
      throw failure(this.object, { ...progress, message: sent?.explain(progress.message) ?? progress.message });
    const edit = ({ template }: ClaimSet['spec']): void => {
      template.spec.provider!.parameterValues = sent.values;
    };
    this.object = await editSpec(this.session, this.object, edit, signal);
  }
}
