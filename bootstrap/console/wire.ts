// What the console's server and its page say to each other. The page imports nothing else of the server.
import type { Offer, PublishedParameter } from '../../protocols/api/catalogue.js';
import type { JsonObject } from '../../protocols/json/value.js';

export type { Offer, PublishedParameter };

export interface Identity {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
}

export type State = 'ready' | 'provisioning' | 'waiting' | 'failing' | 'detached' | 'deleting' | 'ignored';

export interface ClaimRow extends Identity {
  readonly version: string;
  readonly provider?: string;
  readonly set?: string;
  readonly claimant?: string;
  readonly state: State;
  readonly reason: string;
  readonly message: string;
  readonly createdAt: number;
  readonly endsAt?: number;
  readonly queue?: { readonly position: number; readonly length: number };
  /** Only while an approval is awaited: what is asked for, and the generation that an answer is for. */
  readonly request?: {
    readonly generation: number;
    readonly facts: readonly Fact[];
    /** The facts that are not shown until they are asked for. */
    readonly secrets: readonly string[];
  };
}

export type Fact = readonly [name: string, value: string];

export interface ClaimDetail {
  readonly pool?: string;
  readonly isBound: boolean;
  readonly costPerHour?: number;
  readonly maximum?: string;
  readonly relativeMaximum?: string;
  readonly values: JsonObject;
  /** The values that are not shown until they are asked for. */
  readonly secretValues: readonly string[];
  /** Empty if the provider is neither published nor readable. */
  readonly parameters: readonly PublishedParameter[];
  readonly outputs: Readonly<Record<string, string>>;
  readonly secretOutputs: readonly string[];
  readonly mayReveal: boolean;
  readonly summary: readonly Fact[];
  readonly parts: readonly {
    readonly name: string;
    readonly state: 'ready' | 'provisioning' | 'waiting' | 'failing';
  }[];
}

export interface SetRow extends Identity {
  readonly provider?: string;
  readonly count: number;
  readonly ready: number;
  readonly state: State;
  readonly message: string;
  readonly startsAt?: number;
  readonly endsAt?: number;
}

export interface PoolRow {
  readonly name: string;
  readonly provider?: string;
  readonly minAvailable: number;
  readonly wanted: number;
  readonly ready: number;
  readonly building: number;
  readonly unhealthy: number;
  readonly bound?: number;
  readonly waiting: number;
  /** From 0 to 1. Absent if no claim was bound lately. */
  readonly hitRate?: number;
  readonly isPaused: boolean;
  readonly state: 'filled' | 'filling' | 'failing' | 'ignored' | 'deleting';
  readonly message: string;
  readonly notes: readonly string[];
}

export interface Stock {
  readonly namespace: string;
  readonly pools: readonly PoolRow[];
  readonly hitRate?: number;
  readonly held: readonly { readonly claim: string; readonly missing: string; readonly onRelease: string }[];
  readonly stuck: readonly { readonly handle: string; readonly since: string; readonly message: string }[];
}

/** A pool's level at one time, or the sum of all. */
export interface Sample {
  readonly at: number;
  readonly ready: number;
  readonly building: number;
  readonly wanted: number;
  readonly waiting: number;
  readonly hitRate?: number;
}

export interface Session {
  readonly user?: string;
  /** Where new claims go unless the user says otherwise. */
  readonly namespace: string;
  readonly isWholeCluster: boolean;
  readonly mayApprove: boolean;
  readonly mayEditPools: boolean;
}

/** What the user may do in one namespace. */
export type Rights = Readonly<
  Record<'claim' | 'edit' | 'release' | 'approve' | 'book' | 'editSet' | 'releaseSet', boolean>
>;

/** All but the claims. It is small, so it is sent whole whenever any of it changes. */
export interface Overview {
  readonly session: Session;
  /** Or why there is none. */
  readonly catalogue: readonly (Offer & { readonly name: string })[] | 'NotInstalled' | 'Forbidden';
  readonly sets: readonly SetRow[];
  /** Absent if the user may not read pools. */
  readonly stock?: Stock;
  /** Why all this may be out of date. */
  readonly trouble?: string;
}

/** What has changed since the version that the page has. */
export interface Update {
  readonly version: number;
  /** By the API server's clock. */
  readonly now: number;
  /** The claims are all that there are. */
  readonly isWhole: boolean;
  readonly claims: readonly ClaimRow[];
  readonly goneUids: readonly string[];
  readonly overview?: Overview;
}

export interface Order {
  readonly provider: string;
  readonly namespace: string;
  readonly name?: string;
  readonly lifespan?: string;
  readonly parameters: JsonObject;
}

export interface SetOrder extends Order {
  readonly count: number;
  readonly start?: string;
  readonly allOrNothing?: boolean;
}

export interface Granted {
  readonly endsAt: number;
  readonly isLimited: boolean;
}

export interface Decision {
  readonly claims: readonly (Identity & { readonly generation: number })[];
  readonly state: 'approved' | 'rejected';
  readonly message?: string;
}

/** Each is a POST to `/api/actions/NAME`. */
export interface Actions {
  claim(order: Order): Promise<Identity>;
  book(order: SetOrder): Promise<Identity>;
  reveal(claim: Identity): Promise<Readonly<Record<string, string>>>;
  update(claim: Identity & { parameters: JsonObject }): Promise<void>;
  extend(claim: Identity & { by: string }): Promise<Granted>;
  release(claim: Identity): Promise<void>;
  extendSet(set: Identity & { by: string }): Promise<Granted>;
  releaseSet(set: Identity): Promise<void>;
  decide(decision: Decision): Promise<void>;
  resize(pool: { name: string; minAvailable: number }): Promise<void>;
  pause(pool: { name: string; isPaused: boolean }): Promise<void>;
}

/** The body of any answer but a 200. */
export interface Refusal {
  readonly message: string;
  /** By parameter. */
  readonly faults?: Readonly<Record<string, string>>;
}
