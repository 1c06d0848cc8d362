import type { StopReason } from '../../actors/framework/definition/context.js';
import type { Kernel } from '../../actors/kernel/kernel.js';
import type { ShardedGroup } from '../../actors/sharding/sharded-group.js';
import type { Kind } from '../../protocols/kubernetes/object.js';

/** Tells timers and daemons why a replica is giving up objects that still exist (R42). */
export function whyLettingGo(kernel: Kernel, group: ShardedGroup): StopReason {
  if (kernel.isStopping) return 'shutdown';
  const { bus, members } = group.describe();
  const state = members.find((member) => member.identity === kernel.reporter.instance)?.state;
  return bus === 'none' || state === 'paused' || state === 'standby' ? 'pause' : 'handover';
}

/** This replica's place among its peers. */
export interface Seat {
  readonly kernel: Kernel;
  /** The one namespace to serve, if not all. */
  readonly namespace?: string;
  readonly whyLettingGo: () => StopReason;
}

/** What `run` and the harness need of an operator. */
export interface Installable {
  readonly name: string;
  /** The kinds that it cannot start without. */
  readonly kinds: readonly Kind[];
  install(seat: Seat): void;
}
