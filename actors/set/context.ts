import type { ClaimSet } from '../../protocols/api/claim-set.js';
import type { Claim } from '../../protocols/api/resources.js';
import type { CallOptions } from '../../protocols/kubernetes/api.js';
import type { CycleContext } from '../framework/definition/context.js';
import type { Ruling } from '../rules/set/admission.js';
import type { Misfits } from '../rules/set/fit.js';
import type { Wait } from '../rules/problems.js';

/** All of it may be lost at any time. */
export interface SetMemo {
  /** By name, what a live read found of seats that the cache lacks: nothing, or a claim that is not the set's. */
  readonly checked: Map<string, { readonly claim?: Claim; readonly until: number }>;
  /** The last time that making or changing a seat failed. */
  refusal?: { readonly why: Wait; readonly generation?: number; readonly until: number };
  /** The last time that it looked for room and had to wait, and what the caches showed then. */
  look?: { readonly ruling: Ruling; readonly at: number; readonly count: number; readonly seen: string };
  /** While it is `Taking`: the most seats that it has had, and since when. */
  progress?: { readonly bound: number; readonly at: number };
  /** While it is `Taking`: since when something other than the queue has been in its way. */
  stoppedAt?: number;
  /** What it last found, for while its namespace has had its share of evaluations. */
  misfits?: Misfits;
}

export type SetCycle = CycleContext<ClaimSet, SetMemo>;

/** A tenant's sets take turns with that tenant's other work. */
export const callOf = ({ signal, namespace }: Pick<SetCycle, 'signal' | 'namespace'>): CallOptions => ({
  signal,
  flow: namespace,
});
