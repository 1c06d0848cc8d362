// What kind of run a seed is. Each seed uses only some of the steps and faults, at weights of its own: a few things
// often reach states that everything a little never does.
import type { Timing } from '../../actors/sharding/timing.js';
import type { Dice } from './dice.js';

/** Overrides the seed's choices, to aim at one race. Steps and faults that it does not name are left out. */
export interface Steering {
  readonly replicas: number;
  readonly steps: Readonly<Record<string, number>>;
  readonly faults: Readonly<Record<string, number>>;
  /** The delicate requests that ambushes wait for. */
  readonly targets?: readonly string[];
  /** The one resource whose watches suffer. */
  readonly watched?: string;
  /** Runs as with `SHARD_LABELS=false`. */
  readonly isUnlabelled?: boolean;
}

export interface Plan {
  readonly replicas: number;
  /** Without a bus, every process owns everything. */
  readonly hasBus: boolean;
  readonly hasFaults: boolean;
  /** The most that a machine's own clock is off, either way. */
  readonly clockErrorMs: number;
  /** The most that a replica's time may then differ from the API server's, which it follows. */
  readonly skewMs: number;
  readonly timing: Partial<Timing>;
  /** The most that a request takes each way while nothing is wrong. */
  readonly latencyMs: number;
  /** How many steps and faults there are, and what share of them are faults. */
  readonly moves: number;
  readonly faultShare: number;
  /** The longest wait between two moves. */
  readonly gapMs: number;
}

const HOUR = 3_600_000;
/** Most of a run is idle, and there heartbeats are its whole cost. */
const SLOW_HEARTBEATS: Partial<Timing> = { heartbeatMs: 2500, deadAfterMs: 7500 };

export function planOf(dice: Dice, steering?: Steering): Plan {
  const replicas = steering?.replicas ?? dice.pick([1, 1, 2, 2, 2, 3, 3, 4]);
  const hasFaults = steering !== undefined || dice.chance(0.8);
  const isSkewed = hasFaults && dice.chance(0.4);
  return {
    replicas,
    hasBus: replicas > 1 || dice.chance(0.25),
    hasFaults,
    clockErrorMs: !isSkewed ? 0 : dice.chance(0.5) ? dice.span(100, 10_000) : dice.span(HOUR, 24 * HOUR),
    skewMs: isSkewed ? 2000 : 0,
    timing: steering || dice.chance(0.3) ? {} : SLOW_HEARTBEATS,
    latencyMs: dice.pick([1, 5, 5, 30]),
    moves: steering ? 60 : dice.int(10, 40),
    faultShare: hasFaults ? dice.pick([0.2, 0.35, 0.5]) : 0,
    gapMs: steering ? 5000 : dice.pick([300, 3000, 8000]),
  };
}

export function weightsOf(
  dice: Dice,
  moves: Readonly<Record<string, { readonly weight: number; readonly isEssential?: boolean }>>,
  steered?: Readonly<Record<string, number>>,
): Readonly<Record<string, number>> {
  const unknown = Object.keys(steered ?? {}).find((name) => !(name in moves));
  if (unknown) throw new Error(`There is no step or fault "${unknown}" to steer at`);
  const kept = Object.entries(moves).filter(([, { isEssential }]) => isEssential || dice.chance(0.6));
  return steered ?? Object.fromEntries(kept.map(([name, { weight }]) => [name, weight * dice.pick([1, 1, 2, 4])]));
}
