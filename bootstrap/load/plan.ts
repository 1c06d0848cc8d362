// What the coordinator and a worker say to each other. All of it is plain JSON, and none of it is a credential.
import type { ProviderChoice } from '../../protocols/api/resources.js';
import type { Scenario } from './scenario.js';

/** Where a run's claims go, and what they ask for. */
export interface Site {
  readonly target: 'cluster' | 'bus';
  readonly run: string;
  readonly domain: string;
  readonly version: string;
  readonly provider: ProviderChoice;
  /** The pool that claims name, if any. */
  readonly pool?: string;
  /** The uids let a worker see that its own context leads to the same cluster. */
  readonly namespaces: readonly { readonly name: string; readonly uid: string }[];
}

/** A worker makes the arrivals whose position is `index` modulo `workers`. */
export interface Plan {
  readonly site: Site;
  readonly scenario: Scenario;
  readonly index: number;
  readonly workers: number;
}

/** Every claim that is offered ends up in one of the other counts. */
export const COUNTS = ['offered', 'served', 'timedOut', 'failed', 'abandoned'] as const;

export type Counts = Record<(typeof COUNTS)[number], number>;

export const noCounts = (): Counts => ({ offered: 0, served: 0, timedOut: 0, failed: 0, abandoned: 0 });

/** What happened at one worker in one second. */
export interface Slice extends Counts {
  /** Encoded histograms: the waits that ended in this second, and how late arrivals were sent. */
  readonly bound: string;
  readonly ready: string;
  readonly lag: string;
  /** A few of each. */
  readonly problems: readonly string[];
  /** Claims that were deleted while the worker held them. */
  readonly lost: readonly string[];
}

export interface Progress {
  readonly slices: readonly Slice[];
  /** No slices will follow these. */
  readonly isDone: boolean;
}

/** A worker, in this process or another. Each call can be repeated. */
export interface WorkerControl {
  readonly name: string;
  prepare(plan: Plan): Promise<void>;
  start(): Promise<void>;
  /** The seconds from that one on. */
  progress(from: number): Promise<Progress>;
  /** No more arrivals; the claims that are under way run their course. */
  halt(): Promise<void>;
  /** Ends everything. Once it resolves, the worker creates nothing more. */
  stop(): Promise<void>;
}
