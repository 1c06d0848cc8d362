import type { Steering } from '../plan.js';
import type { Tamper } from '../site.js';

export interface Guard {
  readonly steering: Steering;
  readonly tamper?: Tamper;
  readonly patches?: readonly object[];
}

export const GUARDS: Readonly<Record<string, Guard>> = {};
