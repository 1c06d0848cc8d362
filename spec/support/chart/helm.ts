// Runs Helm with folders of its own, on no cluster but the one that it is given.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { describe } from 'vitest';
import { describeMissing, findProgram, howToGet, parseManifests } from '../control-plane/describe.js';

export const ROOT = fileURLToPath(new URL('../../../', import.meta.url));
export const CHART = join(ROOT, 'deploy/chart');
export const THREE_REPLICAS = { replicaCount: 3, nats: { enabled: true, replicas: 3 } };

const program = await findProgram('helm');

export function describeChart(title: string, body: () => void): void {
  if (program) describe(title, body);
  else describeMissing(title, howToGet('helm'));
}

export interface HelmOptions {
  readonly values?: object;
  readonly kubeconfig?: string;
}

export async function helm(args: string[], { values, kubeconfig }: HelmOptions = {}) {
  const home = mkdtempSync(join(tmpdir(), 'poolkeeper-helm-'));
  try {
    const env = { HOME: home, KUBECONFIG: kubeconfig ?? join(home, 'none') };
    const running = promisify(execFile)(program!, values ? [...args, '-f', '-'] : args, { env, maxBuffer: 2 ** 26 });
    running.child.stdin!.end(values && JSON.stringify(values));
    return await running;
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

export class Rendered {
  constructor(readonly objects: any[]) {}

  /** Each as `Kind name` or `Kind namespace/name`, sorted. */
  get names(): string[] {
    return this.objects
      .map(({ kind, metadata }) => `${kind} ${[metadata.namespace, metadata.name].filter(Boolean).join('/')}`)
      .sort();
  }

  all(kind: string): any[] {
    return this.objects.filter((object) => object.kind === kind);
  }

  get(kind: string, name?: string): any {
    return this.all(kind).find(({ metadata }) => !name || metadata.name === name);
  }

  get pod(): any {
    return this.get('Deployment').spec.template.spec;
  }

  /** The environment that a kubelet would give the container of a workload's pod. */
  env(kind = 'Deployment', podName = 'pod-0'): Record<string, string> {
    const env: Record<string, string> = {};
    for (const { name, value, valueFrom } of this.get(kind).spec.template.spec.containers[0].env) {
      const reference = valueFrom?.secretKeyRef;
      if (reference) env[name] = atob(this.get('Secret', reference.name).data[reference.key]);
      else if (valueFrom?.fieldRef.fieldPath === 'metadata.name') env[name] = podName;
      else env[name] = value.replace(/\$\((\w+)\)/g, (text: string, other: string) => env[other] ?? text);
    }
    return env;
  }
}

/** Without the six CRDs unless the values ask for them, as they are most of the text. */
export async function render(values: object = {}, flags: string[] = [], chart = CHART): Promise<Rendered> {
  const { stdout } = await helm(['template', 'release', chart, ...flags], {
    values: { crds: { create: false }, ...values },
  });
  return new Rendered(parseManifests(stdout));
}
