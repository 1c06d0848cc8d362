// Checks the invariants from outside, on nothing but the changes to claims and handles. The two watches may lag
// each other, so no check compares a claim with a handle until the run has settled.
import { isUsable } from '../../actors/rules/handle/status.js';
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { isTerminating, keyOf } from '../../protocols/kubernetes/object.js';

export const INVARIANTS = {
  I1: 'A handle is bound once, to one claim, and never returns to a pool',
  I2: 'A claim commits to one handle',
  I3: 'A new claim never inherits the handle of an earlier claim with the same name',
  I4: 'Nothing that someone still holds is deleted',
  I5: 'In the end nothing is leaked or stuck',
  I6: 'The pool never overshoots',
} as const;

export type Invariant = keyof typeof INVARIANTS;

export interface Verdict {
  readonly id: Invariant;
  readonly statement: string;
  readonly checked: boolean;
  readonly breaches: number;
  readonly examples: readonly string[];
}

export interface AuditOptions {
  /** Where the run's claims are. Handles bound elsewhere are someone else's. */
  readonly namespaces: readonly string[];
  readonly provider: string;
  /** Known only if the pool is the run's own. */
  readonly poolSize?: number;
}

const MAX_EXAMPLES = 5;

export class Audit {
  /** How many of the run's claims got a handle that was waiting, and how many had one built. */
  readonly served = { warm: 0, cold: 0 };
  /** The provider's unbound handles by uid, and the ready ones among them. */
  readonly available = new Set<string>();
  readonly ready = new Set<string>();
  readonly #options: AuditOptions;
  readonly #namespaces: ReadonlySet<string>;
  /** By uid: the run's claims, and the handles bound to them. */
  readonly #claims = new Map<string, { key: string; handle?: string }>();
  readonly #handles = new Map<string, { name: string; claim?: string }>();
  /** The claim that committed to each handle name. */
  readonly #holders = new Map<string, string>();
  readonly #breaches = new Map<Invariant, { count: number; examples: string[] }>();

  constructor(options: AuditOptions) {
    this.#options = options;
    this.#namespaces = new Set(options.namespaces);
  }

  /** Whether the run's claims and their handles have all gone. */
  get isEmpty(): boolean {
    return this.#claims.size + this.#handles.size === 0;
  }

  seeClaim({ metadata, status }: Claim, isGone: boolean): void {
    if (!this.#namespaces.has(metadata.namespace!)) return;
    const key = keyOf(metadata);
    const [before, handle] = [this.#claims.get(metadata.uid)?.handle, status?.resourceHandle?.name];
    if (isGone) this.#claims.delete(metadata.uid);
    else this.#claims.set(metadata.uid, { key, handle: handle ?? before });
    if (!handle || handle === before) return;
    if (before) this.breach('I2', `Claim ${key} moved from handle ${before} to ${handle}`);
    const holder = this.#holders.get(handle);
    if (holder === key) this.breach('I3', `A new claim ${key} got handle ${handle} from its namesake`);
    else if (holder) this.breach('I1', `Claims ${holder} and ${key} both have handle ${handle}`);
    this.#holders.set(handle, key);
  }

  seeHandle(handle: Handle, isGone: boolean): void {
    const { metadata, spec } = handle;
    const { uid, name } = metadata;
    const claim = spec.resourceClaim && keyOf(spec.resourceClaim);
    const before = this.#handles.get(uid);
    if (before && before.claim !== claim)
      this.breach('I1', `Handle ${name} went from claim ${before.claim} to ${claim ?? 'no claim'}`);
    if (before || this.#namespaces.has(spec.resourceClaim?.namespace ?? '')) {
      if (!before) this.served[spec.resourcePool || this.available.has(uid) ? 'warm' : 'cold']++;
      this.#handles.set(uid, { name, claim });
    }
    if (isGone) {
      this.#handles.delete(uid);
      this.#holders.delete(name);
    }
    this.#countLevel(handle, !isGone && !claim && !isTerminating(handle));
  }

  /** Call it once the claims have been deleted and the operator has had its time. */
  reportLeaks(): void {
    for (const { key } of this.#claims.values()) this.breach('I5', `Claim ${key} is still there`);
    for (const { name, claim } of this.#handles.values())
      this.breach('I5', `Handle ${name} of claim ${claim} is still there`);
  }

  breach(id: Invariant, example: string): void {
    const found = this.#breaches.get(id) ?? { count: 0, examples: [] };
    if (found.count++ < MAX_EXAMPLES) found.examples.push(example);
    this.#breaches.set(id, found);
  }

  verdicts(): Verdict[] {
    return (Object.keys(INVARIANTS) as Invariant[]).map((id) => {
      const { count = 0, examples = [] } = this.#breaches.get(id) ?? {};
      const checked = id !== 'I6' || this.#options.poolSize !== undefined;
      return { id, statement: INVARIANTS[id], checked, breaches: count, examples };
    });
  }

  #countLevel(handle: Handle, isFree: boolean): void {
    const {
      metadata: { uid },
      spec,
    } = handle;
    const { provider, poolSize = Infinity } = this.#options;
    const providers = [spec.provider, ...(spec.resources ?? []).map((entry) => entry.provider)];
    const isAvailable = isFree && providers.some((each) => each?.name === provider);
    if (isAvailable && !this.available.has(uid) && this.available.size >= poolSize)
      this.breach('I6', `The pool has ${this.available.size + 1} handles, and wants ${poolSize}`);
    this.available[isAvailable ? 'add' : 'delete'](uid);
    this.ready[isAvailable && isUsable(handle) ? 'add' : 'delete'](uid);
  }
}
