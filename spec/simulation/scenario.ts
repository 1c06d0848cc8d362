// What the simulation needs to know of a part of the product. The engine brings the replicas, the faults and the
// phases; a scenario brings the kinds, the actors, the users and the checks. Each `<folder>/scenario.ts` beside this
// file exports one as its default, and is known by the name of its folder.
import type { Kernel } from '../../actors/kernel/kernel.js';
import type { Clock } from '../../protocols/runtime/clock.js';
import type { Change, MemoryApiServer, RequestInfo } from '../../protocols/testing/api/server.js';
import type { Dice } from './dice.js';

/** Sets the stage for one seed: defines kinds, and creates namespaces and the first objects. No replica runs yet. */
export type Scenario = (stage: Stage) => Play;

export interface Stage {
  /** Write through its own methods. Such changes have no `client`, and the operator's have. */
  readonly server: MemoryApiServer;
  /** The API server's time. A timer on it may write to the server. */
  readonly clock: Clock;
  /** The only chance that a scenario may use. */
  readonly dice: Dice;
  /** False on seeds without faults. Replicas still join and leave gracefully, and requests take some milliseconds. */
  readonly hasFaults: boolean;
  readonly isUnlabelled?: boolean;
  /** The most that a replica's wall clock differs from the server's, either way. */
  readonly skewMs: number;
  /** Adds a line to the trace of a replay. */
  note(text: string): void;
  /** Kills every replica, runs the action, and starts as many new ones, at once or after that long. */
  whileStopped(action: () => void, downMs?: number): void;
  /** The names of the processes that are running, which are the `client` of their changes. */
  replicas(): string[];
}

/** Something that a user, an administrator or another controller does. It may find nothing to do. */
export interface Step {
  /** How often, relative to the others. Each seed varies the weights, and leaves some steps out. */
  readonly weight: number;
  /** Never left out. */
  readonly isEssential?: boolean;
  /** Only on seeds with faults. */
  readonly isFault?: boolean;
  run(): void;
}

export interface Play {
  /** Adds the actors to a new replica's kernel, before it starts. */
  equip(kernel: Kernel, replica: string): void;
  readonly steps: Readonly<Record<string, Step>>;
  /** Requests at which a fault hurts most, by name. Some crashes, freezes and lost replies lie in wait for them. */
  readonly delicate?: Readonly<Record<string, (request: RequestInfo, body: string) => boolean>>;
  /**
   * Sees every change in order, from the first replica's start, and returns the breaches that it brings about, each
   * beginning with the name of its rule. It may read the server. To react with a write, set a timer.
   */
  check(change: Change): string[];
  /** The steps and the faults have ended. Stop whatever would keep the cluster busy for ever. */
  windDown?(): void;
  /** What is still leaked, stuck or due. The run passes once this is empty and nothing was written for `quietMs`. */
  unsettled(): string[];
  /** Longer than any periodic pass: 35 s unless given. Idle time costs heartbeats, so shorten the periods instead. */
  readonly quietMs?: number;
  /** How long the healed cluster gets to settle: 15 minutes unless given. */
  readonly patienceMs?: number;
}
