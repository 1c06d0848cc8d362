// The demo's cluster: a real etcd and kube-apiserver if they can be had, and otherwise the in-memory API.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Names } from '../../protocols/api/names.js';
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';
import { KubernetesClient } from '../../protocols/kubernetes/client.js';
import { connect } from '../../protocols/kubernetes/connect.js';
import { serve } from '../../protocols/testing/api/serve.js';
import { MemoryApiServer, type Manifest } from '../../protocols/testing/api/server.js';
import { NAMESPACE } from '../../protocols/quota/names.js';
import {
  applyManifests,
  quietRuntime,
  readManifests,
  ServersMissing,
  startControlPlane,
} from '../support/control-plane/index.js';
import { MAIN } from '../support/site.js';
import type { Narrator } from './narrator.js';

export const NAMES = new Names('poolkeeper');
export const TEAM = 'team-a';

export interface Stage {
  readonly narrator: Narrator;
  readonly api: KubernetesApi;
  readonly isReal: boolean;
  /** All that a process needs to find this cluster. Nothing inherited is passed on, so it can find no other. */
  readonly env: Record<string, string>;
  /** Registers something to undo at the end. */
  atEnd(cleanUp: () => unknown): void;
}

export const manifestsIn = (path: string): Manifest[] =>
  readManifests(fileURLToPath(new URL(`../../${path}`, import.meta.url)));

export async function clientOf(kubeconfig: string): Promise<KubernetesClient> {
  return new KubernetesClient((await connect({ kubeconfig, env: {} })).transport, quietRuntime);
}

export async function openStage(narrator: Narrator, inMemory = false, atEnd: Stage['atEnd']): Promise<Stage> {
  narrator.act('A cluster of its own');
  const real = inMemory ? undefined : await startReal(narrator, atEnd);
  const kubeconfig = real ?? (await startInMemory(narrator, atEnd));
  const api = await clientOf(kubeconfig);
  atEnd(() => api.close());

  const crds = [...manifestsIn('deploy/crds'), ...manifestsIn('deploy/quota/crds')];
  const namespaces = [NAMES.namespace, TEAM].map((name) => ({ ...NAMESPACE, metadata: { name } }));
  await narrator.timed(() => applyManifests(api, [...crds, ...namespaces]), `${crds.length} CRDs are established`);
  return { narrator, api, isReal: real !== undefined, env: { KUBECONFIG: kubeconfig }, atEnd };
}

async function startReal(narrator: Narrator, atEnd: Stage['atEnd']): Promise<string | undefined> {
  try {
    const plane = await narrator.timed(
      startControlPlane,
      ({ address }) => `etcd and kube-apiserver are up at ${address.url}`,
    );
    atEnd(() => plane.stop());
    return plane.kubeconfig;
  } catch (error) {
    if (!(error instanceof ServersMissing)) throw error;
    narrator.warn(`${error.message} The demo runs on the in-memory API instead.`);
    return undefined;
  }
}

async function startInMemory(narrator: Narrator, atEnd: Stage['atEnd']): Promise<string> {
  const server = new MemoryApiServer({ ...quietRuntime, recordRequests: false });
  const served = await narrator.timed(() => serve(server), "poolkeeper's in-memory Kubernetes API is up on loopback");
  atEnd(() => served.close());
  return served.kubeconfig;
}

/** Runs the command line as a user would. Its exit code 1 only means that it has shown some trouble. */
export async function poolkeeper({ narrator, env, atEnd }: Stage, ...args: string[]): Promise<void> {
  if (narrator.isSilent) return;
  narrator.commands(`$ poolkeeper ${args.join(' ')}`);
  const { TERM, NO_COLOR } = process.env;
  const child = spawn(process.execPath, [MAIN, ...args], {
    env: { TERM, NO_COLOR, ...env },
    stdio: ['ignore', 'inherit', 'inherit'],
  });
  atEnd(() => child.kill('SIGKILL'));
  const [code] = await once(child, 'exit');
  if (code > 1) throw new Error(`poolkeeper ${args[0]} exited with ${code}`);
}
