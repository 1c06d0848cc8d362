// The benchmark's claims. Times run from just before the request to the watch event.
import { sampleChoice, RUNNING } from '../../../bootstrap/load/sample.js';
import type { Audit } from '../../../bootstrap/load/audit.js';
import type { Names } from '../../../protocols/api/names.js';
import type { Claim, Handle } from '../../../protocols/api/resources.js';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { isAlreadyExists } from '../../../protocols/kubernetes/errors.js';
import { isTerminating, keyOf, type ObjectReference } from '../../../protocols/kubernetes/object.js';
import { times } from './figures.js';

export const TEAMS = times(10, (index) => `team-${index}`);

export interface Ticket {
  readonly reference: ObjectReference;
  readonly startedAt: number;
  seenAt?: number;
  finalizerAt?: number;
  /** It shows a place in a queue. */
  queuedAt?: number;
  /** A handle names it. */
  handleAt?: number;
  boundAt?: number;
  /** `status.ready`, with the running Machine in the status. */
  readyAt?: number;
  goneAt?: number;
  handle?: string;
  /** The `user` of the Machine in its status. */
  user?: string;
  isReleased?: boolean;
}

export type Milestone = 'boundAt' | 'readyAt' | 'goneAt';

export const waits = (tickets: readonly Ticket[], milestone: Milestone): number[] =>
  tickets.map((ticket) => ticket[milestone]! - ticket.startedAt);

export class Claims {
  /** Those that have not gone. */
  readonly open = new Map<string, Ticket>();
  #made = 0;

  constructor(
    private readonly api: KubernetesApi,
    private readonly names: Names,
    private readonly audit: Audit,
  ) {}

  /** @param suits picks among the keys that the claim could have */
  async create({
    user = 'tester',
    suits = (_key: string): boolean => true,
    pools = undefined as string[] | undefined,
  } = {}): Promise<Ticket> {
    let metadata;
    do metadata = { name: `claim-${this.#made}`, namespace: TEAMS[this.#made++ % TEAMS.length]! };
    while (!suits(keyOf(metadata)));
    const ticket = { reference: { ...this.names.kinds.claim, ...metadata }, startedAt: performance.now() };
    this.open.set(keyOf(metadata), ticket);
    await this.api
      .create<Claim>({ ...this.names.kinds.claim, metadata, spec: { provider: sampleChoice(user), pools } })
      .catch((error) => isAlreadyExists(error) || Promise.reject(error));
    return ticket;
  }

  createMany(count: number): Promise<Ticket[]> {
    return Promise.all(times(count, () => this.create()));
  }

  async setUser({ reference }: Ticket, user: string): Promise<void> {
    await this.api.patch(reference, { spec: { provider: { parameterValues: { user } } } });
  }

  async release(ticket: Ticket): Promise<void> {
    ticket.isReleased = true;
    await this.api.delete(ticket.reference);
  }

  seeHandle({ spec: { resourceClaim } }: Handle): void {
    const ticket = resourceClaim && this.open.get(keyOf(resourceClaim));
    if (ticket) ticket.handleAt ??= performance.now();
  }

  see(claim: Claim, isGone: boolean): void {
    const [key, now] = [keyOf(claim.metadata), performance.now()];
    const ticket = this.open.get(key);
    if (!ticket) return;
    const machine: any = claim.status?.resources?.[0]?.state;
    ticket.seenAt ??= now;
    if (claim.metadata.finalizers?.length) ticket.finalizerAt ??= now;
    if (claim.status?.queue) ticket.queuedAt ??= now;
    ticket.user = machine?.spec?.user;
    ticket.handle = claim.status?.resourceHandle?.name;
    if (ticket.handle) ticket.boundAt ??= now;
    if (claim.status?.ready && machine?.status?.state === RUNNING.state) ticket.readyAt ??= now;
    if ((isGone || isTerminating(claim)) && !ticket.isReleased) {
      ticket.isReleased = true;
      this.audit.breach('I4', `Claim ${key} was deleted while it was held`);
    }
    if (!isGone) return;
    ticket.goneAt = now;
    this.open.delete(key);
  }
}
