// A seeded week of claims: quiet nights and weekends, office hours, and two workshops at times that nobody announced.
import { seededRandom } from '../../../protocols/runtime/random.js';

export const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
export const WEEK = 7 * DAY;
/** A Monday, at midnight UTC. */
export const START = Date.UTC(2031, 3, 14);
export const PROVISION_MS = 20 * MINUTE;

export interface Load {
  /** Claims an hour from 09:00 to 17:00. The hour either side has 40% of that, and all other times 5%. */
  readonly officeRate: number;
  readonly workshopClaims: number;
  readonly workshopMs: number;
}

export const STANDARD: Load = { officeRate: 10, workshopClaims: 30, workshopMs: 30 * MINUTE };

export interface Week {
  /** Instants, in order. */
  readonly claims: readonly number[];
  readonly workshops: readonly number[];
}

export function weekOf(seed: number, { officeRate, workshopClaims, workshopMs }: Load = STANDARD): Week {
  const { fraction } = seededRandom(seed);
  const claims: number[] = [];
  const gap = () => (-Math.log(1 - fraction()) * HOUR) / officeRate;
  for (let at = gap(); at < WEEK; at += gap()) if (fraction() < shareAt(at)) claims.push(at);
  const first = Math.floor(fraction() * 5);
  const days = [first, (first + 1 + Math.floor(fraction() * 4)) % 5];
  const workshops = days.map((day) => day * DAY + (9 + Math.floor(fraction() * 7)) * HOUR);
  for (const start of workshops) for (let n = 0; n < workshopClaims; n++) claims.push(start + fraction() * workshopMs);
  return {
    claims: claims.map((at) => START + Math.floor(at)).sort((a, b) => a - b),
    workshops: workshops.map((at) => START + at),
  };
}

function shareAt(at: number): number {
  const hour = (at % DAY) / HOUR;
  if (at >= 5 * DAY || hour < 8 || hour >= 18) return 0.05;
  return hour < 9 || hour >= 17 ? 0.4 : 1;
}
