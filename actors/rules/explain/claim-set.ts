// What `status` and `explain` say of a set, as data.
import type { ClaimSet } from '../../../protocols/api/claim-set.js';
import { missingPoolsOf } from '../../../protocols/api/missing-pools.js';
import type { Names } from '../../../protocols/api/names.js';
import type { Claim } from '../../../protocols/api/resources.js';
import { seatsOf, type Seat } from '../set/seats.js';
import { stateOfSet } from '../set/status.js';
import { maskedMessage } from './masking.js';

export interface SetSummary extends ReturnType<typeof stateOfSet> {
  readonly namespace: string;
  readonly name: string;
  readonly count: number;
  readonly ready: number;
  readonly waiting: number;
  readonly failed: number;
  readonly ended: number;
  readonly holdFrom?: string;
  readonly start?: string;
  readonly end?: string;
}

export interface SetExplanation extends SetSummary {
  readonly missingPools?: string;
  readonly seats: Pick<Seat, 'name' | 'state' | 'reason' | 'message'>[];
}

export function summariseSet(names: Names, set: ClaimSet): SetSummary {
  const { metadata, spec, status = {} } = set;
  const { ready = 0, waiting = spec.count, failed = 0, ended = 0, holdFrom } = status;
  const verdict = stateOfSet(set);
  const message = maskedMessage(verdict.message, spec.template.spec);
  const isLeftAlone = names.isIgnored(set) && verdict.reason !== 'Ignored';
  const note = `It has the label ${names.keys.ignore}, so the operator leaves it alone. Its last state was: `;
  return {
    namespace: metadata.namespace!,
    name: metadata.name,
    ...verdict,
    message: isLeftAlone ? note + message : message,
    ...{ count: spec.count, ready, waiting, failed, ended, holdFrom, start: spec.start, end: spec.end },
  };
}

/** `claims` are those of the set's namespace. */
export function explanationOfSet(names: Names, set: ClaimSet, claims: readonly Claim[], now: number): SetExplanation {
  const byName = new Map(claims.map((claim) => [claim.metadata.name, claim]));
  const seats = seatsOf(names, set, (name) => byName.get(name), now).map(({ name, state, reason, message, claim }) => ({
    ...{ name, state, reason },
    message: maskedMessage(message, claim?.spec ?? {}),
  }));
  return { ...summariseSet(names, set), missingPools: missingPoolsOf(set), seats };
}
