// A ResourceClaimSet, as stored: a number of claims that are made from one template, and may be booked ahead.
import type { Condition, KubernetesObject } from '../kubernetes/object.js';
import type { Reason } from './reasons.js';
import type { Claim } from './resources.js';

/** The largest `spec.count`. */
export const MAX_SEATS = 1000;

/** A claim's name has 63 characters at most, and a seat's ends in up to four of its own. */
export const MAX_SET_NAME_LENGTH = 59;

export const seatName = (set: string, index: number): string => `${set}-${index}`;

/** An `allOrNothing` set's turn under its caps. At most one set under a cap is past `Asking`. */
export interface Admission {
  readonly phase: 'Asking' | 'Taking' | 'GivingBack';
  /** The indexes of the seats that it is for, as `0-2,4`. */
  readonly seats: string;
  /** There was room for all of them, so they go ahead of claims that came later. */
  readonly hadRoom?: boolean;
  /** It gives way with no seat taken, so it need not pause before it asks again. */
  readonly asksAgain?: boolean;
}

/** Of a set that could take its seats, and waits only for another's turn to end. */
export interface PlaceInLine {
  readonly priority: number;
  readonly since: string;
}

export interface Backoff {
  count: number;
  retryAt: string;
}

export interface ClaimSetStatus {
  conditions?: Condition<Reason>[];
  /** These four add up to `spec.count`. A seat has ended if it was released, or ran out, after the start. */
  ready?: number;
  waiting?: number;
  failed?: number;
  ended?: number;
  /** Seats that have an environment, ready or not. */
  bound?: number;
  /** Claims that the set owns, and the selector that finds them, for the scale subresource. */
  seats?: number;
  selector?: string;
  /** The lead time in force, and when it begins. */
  leadTime?: string;
  holdFrom?: string;
  /** `spec.start` as it was when seats were first held. From then on only this counts. */
  start?: string;
  /** Seats below this index may bind. */
  admitted?: number;
  admission?: Admission;
  inLine?: PlaceInLine;
  /** With `allOrNothing`: the caps that `admitted` and `admission` hold for. */
  caps?: string[];
  /** There was room for every admitted seat, so one that is replaced goes ahead of the queue too. */
  keepsPlaces?: boolean;
  /** Such seats that are not in the queue yet. Their pools build nothing in their places. */
  vacated?: number;
  /** The indexes of the seats that have been made, as `0-2,4`. After the start none of them is made again. */
  made?: string;
  /** Rounds of replacing failed seats, and of giving seats back. */
  replacements?: Backoff;
  givenBack?: Backoff;
}

export interface ClaimSet extends KubernetesObject {
  spec: {
    count: number;
    template: {
      metadata?: { labels?: Record<string, string>; annotations?: Record<string, string> };
      spec: Claim['spec'];
    };
    start?: string;
    end?: string;
    allOrNothing?: boolean;
    leadTime?: string;
  };
  status?: ClaimSetStatus;
}
