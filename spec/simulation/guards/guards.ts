// The guards that the binding protocol rests on, each with a way to take it out from outside and a way to provoke
// the race that it prevents. They show that the checker can fail.
import { DELICATE } from '../claims/delicate.js';
import type { Steering } from '../plan.js';
import { answerFromCopy, withoutVersion, type Sabotage } from './tampering.js';

/** Applied as the file loads. `find` has to occur in it exactly once. */
export interface SourcePatch {
  readonly file: string;
  readonly find: string;
  readonly replace: string;
}

export interface Guard {
  /** `claims` unless given. */
  readonly scenario?: string;
  /** The breach that its absence has to bring about. */
  readonly breaks: RegExp;
  readonly steering: Steering;
  readonly sabotage?: Sabotage;
  readonly patches?: readonly SourcePatch[];
}

const ambushing = (target: keyof typeof DELICATE, steps: Steering['steps']): Steering => ({
  replicas: 2,
  steps,
  faults: { ambush: 1 },
  targets: [target],
});
const blindTo = (watched: string): Steering => ({
  replicas: 3,
  steps: { createClaims: 3, deleteClaims: 2, rescale: 3 },
  faults: { silentWatch: 1 },
  watched,
  // With labels a replica lists the shards that it gains, so a silent watch seldom leaves it with a stale copy.
  isUnlabelled: true,
});
const CHURN = { createClaims: 3, deleteClaim: 4, createPool: 1 };
const NAMESAKES = { createDoomedClaim: 3, recreateClaim: 2, deleteClaim: 3, createPool: 1 };

export const GUARDS: Readonly<Record<string, Guard>> = {
  'ledger-version': {
    scenario: 'tenants',
    breaks: /^I9/,
    steering: { replicas: 3, steps: { createClaims: 3, deleteClaims: 3 }, faults: { ambush: 1 }, targets: ['reserve'] },
    sabotage: withoutVersion(({ resource }) => resource === 'leases'),
  },
  turn: {
    scenario: 'sets',
    breaks: /^B6/,
    steering: { replicas: 2, steps: { race: 1, deleteSet: 2 }, faults: { ambush: 1 }, targets: ['takeTurn'] },
    patches: [{ file: 'actors/rules/set/admission.ts', find: 'if (busy.length === 0) return', replace: 'return' }],
  },
  'bind-version': {
    breaks: /^I1: handle .* was bound to claim/,
    steering: ambushing('bind', { createClaims: 3, deleteClaims: 2, createPool: 1, scalePool: 1 }),
    sabotage: withoutVersion(DELICATE.bind),
  },
  'commit-version': {
    breaks: /^I[23]: claim .* committed to/,
    steering: ambushing('commit', NAMESAKES),
    sabotage: withoutVersion(DELICATE.commit),
  },
  uid: {
    breaks: /^I3/,
    steering: ambushing('commit', NAMESAKES),
    patches: [
      {
        file: 'actors/rules/handle/pairing.ts',
        find: 'export function mayResume(',
        replace: 'export const mayResume = (_, claim, handle) => namesClaim(handle, claim);\nfunction unused(',
      },
    ],
  },
  gate: {
    breaks: /^I2: .* provisioned/,
    steering: ambushing('commit', CHURN),
    patches: [
      {
        file: 'actors/handle/reconcile.ts',
        find: 'if (!arePair(claim, handle)) return;',
        replace: '',
      },
    ],
  },
  loser: {
    breaks: /^I5: handle .* no claim uses it/,
    steering: ambushing('commit', { createDoomedClaim: 1 }),
    patches: [{ file: 'actors/rules/handle/pairing.ts', find: "'stray' : 'loser'", replace: "'stray' : 'stray'" }],
  },
  'live-claim': {
    breaks: /^I4: handle/,
    steering: blindTo('resourceclaims'),
    sabotage: answerFromCopy('resourceclaims'),
  },
  'live-handle': {
    // The brake saves most such claims, but one that it holds takes its objects along when it is deleted.
    breaks: /^I4: (claim|\S+ was deleted while \S+ held it)/,
    steering: blindTo('resourcehandles'),
    sabotage: answerFromCopy('resourcehandles'),
  },
  'delete-version': {
    breaks: /^I4: handle/,
    steering: ambushing('deleteHandle', { createClaims: 3, deleteClaims: 2, createPool: 3, deletePool: 3 }),
    sabotage: withoutVersion(DELICATE.deleteHandle),
  },
  sweep: {
    breaks: /^I5: thing .* has no handle/,
    steering: ambushing('createThing', { createClaim: 2, deleteClaims: 2, deleteHandle: 2, deleteThing: 1 }),
    patches: [
      {
        file: 'actors/managed/sweeper.ts',
        find: 'export const SWEEP_DELAY_MS =',
        replace: 'export const SWEEP_DELAY_MS = 1e9 *',
      },
    ],
  },
};
