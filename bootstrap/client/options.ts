import type { JsonObject } from '../../protocols/json/value.js';
import type { Progress } from './progress.js';

/** Text such as `30m` or `1d12h`, or a number of milliseconds. */
export type Duration = string | number;

export interface WaitOptions {
  /** Ends the wait, which then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
  /** Is told what is being waited for, each time that changes. */
  readonly onProgress?: (progress: Progress) => void;
}

export interface ParameterOptions {
  /** Values that are sent as they are. */
  readonly parameters?: JsonObject;
  /** Values as a person typed them. `3` goes as a number, and as text if the provider's schema asks for that. */
  readonly textParameters?: Readonly<Record<string, string>>;
}

export interface RequestOptions extends ParameterOptions, WaitOptions {
  /** By default the provider's name and a random suffix. If the name is in use, the client attaches to that object. */
  readonly name?: string;
  /** The client's unless given. */
  readonly namespace?: string;
  /** How long it lasts. By default the provider decides. */
  readonly lifespan?: Duration;
  /** The pools to take from, best first. */
  readonly pools?: readonly string[];
  /** How long it may wait in a queue before it fails. */
  readonly waitTimeout?: Duration;
  /** With `accepted`, `claim` and `claimSet` wait only until the operator has found nothing wrong with the request. */
  readonly until?: 'ready' | 'accepted';
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
}

export interface ClaimOptions extends RequestOptions {
  /**
   * The claim ends this long after the process has stopped renewing it. `claim` takes 2 minutes unless told otherwise,
   * and `create` takes none. With `false` the claim outlives the process.
   */
  readonly lease?: Duration | false;
  /** Whether a claim that is attached to gets these parameters. Without it, other values than its own are an error. */
  readonly update?: boolean;
}

export interface SetOptions extends RequestOptions {
  readonly count: number;
  /** When the seats are to be ready. Text is in RFC 3339 form, with its zone. */
  readonly start?: Date | string;
  /** In place of `lifespan`, which counts from `start`. */
  readonly end?: Date | string;
  /** How long before `start` the seats are taken. */
  readonly leadTime?: Duration;
  /** Under a cap, take no seat until all can be had. */
  readonly allOrNothing?: boolean;
}

const REQUEST: Record<keyof RequestOptions, true> = {
  parameters: true,
  textParameters: true,
  signal: true,
  onProgress: true,
  name: true,
  namespace: true,
  lifespan: true,
  pools: true,
  waitTimeout: true,
  until: true,
  labels: true,
  annotations: true,
};
const KNOWN: { claim: Record<keyof ClaimOptions, true>; set: Record<keyof SetOptions, true> } = {
  claim: { ...REQUEST, lease: true, update: true },
  set: { ...REQUEST, count: true, start: true, end: true, leadTime: true, allOrNothing: true },
};

/** Without types, `params` for `parameters` would give an environment with the default values. */
export function checkOptions(what: keyof typeof KNOWN, options: RequestOptions): void {
  const known = Object.keys(KNOWN[what]);
  const unknown = Object.entries(options).find(([name, value]) => value !== undefined && !known.includes(name));
  if (unknown)
    throw new RangeError(`A ${what} has no option ${unknown[0]}. Its options are ${known.sort().join(', ')}`);
}
