import { createHash } from 'node:crypto';
import type { StopReason } from '../../actors/framework/definition/context.js';
import type { Lifecycle } from '../../actors/framework/lifecycle.js';
import type { Manifest } from '../../actors/framework/manifests/crd.js';
import type { Kernel } from '../../actors/kernel/kernel.js';
import type { LeaseName } from '../../actors/sharding/election.js';
import type { ShardedGroup } from '../../actors/sharding/sharded-group.js';
import type { Kind } from '../../protocols/kubernetes/object.js';
import type { Admit } from './webhook-server.js';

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
  /** Those to serve, if not all. */
  readonly namespaces?: readonly string[];
  readonly whyLettingGo: () => StopReason;
}

/** What `run` and the harness need of an operator. */
export interface Installable {
  readonly name: string;
  /** The kinds that it cannot start without. */
  readonly kinds: readonly Kind[];
  crds?(): Manifest[];
  install(seat: Seat): Installed | void;
}

export interface Installed {
  readonly lifecycle: Lifecycle;
  /** By path. */
  readonly webhooks: ReadonlyMap<string, Admit>;
}

/** Start-up hooks go first, since one may install a CRD that the kernel then waits for. */
export async function startInstalled(kernel: Kernel, installed: Installed | void): Promise<void> {
  await installed?.lifecycle.startUp();
  if (!kernel.isStopping) await kernel.start();
}

/** How the operator will be installed. */
export interface ManifestOptions {
  /** Where it runs: `default` unless given. */
  readonly operatorNamespace?: string;
  /** Those that it serves, if not all. */
  readonly namespaces?: readonly string[];
  /** As the option of `run`. */
  readonly leaderElection?: boolean | Partial<LeaseName>;
  /** 9443 unless given. */
  readonly webhookPort?: number;
}

/** Copies that serve different namespaces have different objects, so each set of namespaces has its own leader. */
export function leaseOf(
  name: string,
  { leaderElection, namespaces, operatorNamespace = 'default' }: ManifestOptions,
): LeaseName | undefined {
  if (!leaderElection) return undefined;
  const given = leaderElection === true ? {} : leaderElection;
  const suffix = namespaces
    ? `-${createHash('sha256').update(namespaces.toSorted().join()).digest('hex').slice(0, 8)}`
    : '';
  return { namespace: given.namespace ?? operatorNamespace, name: given.name ?? name + suffix };
}

export const WEBHOOK_PORT = 9443;
