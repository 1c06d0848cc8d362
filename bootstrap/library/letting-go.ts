import type { StopReason } from '../../actors/framework/definition/context.js';
import type { Kernel } from '../../actors/kernel/kernel.js';
import type { ShardedGroup } from '../../actors/sharding/sharded-group.js';

/** Tells timers and daemons why a replica is giving up objects that still exist (R42). */
export function whyLettingGo(kernel: Kernel, group: ShardedGroup): StopReason {
  if (kernel.isStopping) return 'shutdown';
  const { bus, members } = group.describe();
  const state = members.find((member) => member.identity === kernel.reporter.instance)?.state;
  return bus === 'none' || state === 'paused' || state === 'standby' ? 'pause' : 'handover';
}
