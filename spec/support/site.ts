// An installation on a real API server: its own API group and namespaces, and real `poolkeeper run` processes.
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { DEFAULT_DOMAIN, Names, type KindName } from '../../protocols/api/names.js';
import { crdFor } from '../../protocols/testing/api/kinds.js';
import { referenceTo, type Kind } from '../../protocols/kubernetes/object.js';
import { eventually, readManifests, uniqueName, type Cluster } from './control-plane/index.js';

const pathOf = (relative: string): string => fileURLToPath(new URL(`../../${relative}`, import.meta.url));

export const MAIN = pathOf('dist/bootstrap/main.js');
export const OUR_CRDS = pathOf('deploy/crds');

export function crdsFor(domain: string, path = OUR_CRDS): object[] {
  return readManifests(path).map((crd: any) => ({
    ...crd,
    metadata: { ...crd.metadata, name: crd.metadata.name.replace(DEFAULT_DOMAIN, domain) },
    spec: { ...crd.spec, group: domain },
  }));
}

export class OperatorProcess {
  /** All that it has logged. */
  output = '';
  readonly child: ChildProcess;
  readonly exited: Promise<unknown>;

  /** Nothing inherited can point it at another cluster or NATS. */
  constructor(env: Record<string, string | undefined>, [program, ...args] = [process.execPath, MAIN]) {
    this.child = spawn(program!, [...args, 'run'], { env: { PATH: process.env.PATH, METRICS_PORT: '0', ...env } });
    this.exited = once(this.child, 'close');
    for (const stream of [this.child.stdout!, this.child.stderr!]) stream.on('data', (chunk) => (this.output += chunk));
    const kill = () => this.child.kill('SIGKILL');
    process.once('exit', kill);
    void this.exited.then(() => process.off('exit', kill));
  }

  async ready(): Promise<this> {
    await eventually(() => this.output.includes('"msg":"Ready"') || this.child.exitCode !== null);
    if (this.child.exitCode !== null) throw new Error(`The operator exited: ${this.output}`);
    return this;
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    this.child.kill(signal);
    await this.exited;
  }
}

export class Site {
  readonly operators: OperatorProcess[] = [];
  /** A kind for providers to make, with a status subresource. */
  readonly thing: Kind;

  private constructor(
    readonly cluster: Cluster,
    readonly names: Names,
    /** The namespace for claims. */
    readonly team: string,
  ) {
    this.thing = { apiVersion: `things.${names.domain}/v1`, kind: 'Thing' };
  }

  static async create(
    cluster: Cluster,
    { domain = `${uniqueName('pools')}.example.com`, crds = OUR_CRDS } = {},
  ): Promise<Site> {
    const site = new Site(
      cluster,
      new Names(await cluster.namespace('operator'), domain),
      await cluster.namespace('team'),
    );
    await cluster.apply([...crdsFor(domain, crds), crdFor(site.thing, { namespaced: true, status: true })]);
    return site;
  }

  get env(): Record<string, string> {
    const { namespace, domain } = this.names;
    return { KUBECONFIG: this.cluster.kubeconfig, OPERATOR_NAMESPACE: namespace, OPERATOR_DOMAIN: domain };
  }

  run(env: Record<string, string> = {}, command?: string[]): Promise<OperatorProcess> {
    const operator = new OperatorProcess(
      { ...this.env, HOSTNAME: `replica-${this.operators.length}`, ...env },
      command,
    );
    this.operators.push(operator);
    return operator.ready();
  }

  async stop(): Promise<void> {
    await Promise.all(this.operators.map((operator) => operator.stop('SIGKILL')));
  }

  create(kind: KindName, name: string, spec: object, metadata: object = {}): Promise<any> {
    const namespace = kind === 'claim' ? this.team : this.names.namespace;
    return this.cluster.api.create<any>({
      ...this.names.kinds[kind],
      metadata: { name, namespace, ...metadata },
      spec,
    });
  }

  fresh(object: any): Promise<any> {
    return this.cluster.api.get(referenceTo(object));
  }

  list(kind: KindName | Kind): Promise<any[]> {
    return this.cluster.api.list(typeof kind === 'string' ? this.names.kinds[kind] : kind);
  }

  /** A merge patch; one with a `status` key goes to the status subresource. */
  patch(object: any, patch: any): Promise<any> {
    return this.cluster.api.patch(referenceTo(object), patch, {
      subresource: 'status' in patch ? 'status' : undefined,
    });
  }

  async delete(object: any): Promise<void> {
    await this.cluster.api.delete(referenceTo(object));
  }

  /** Waits until the stored object passes the test, and gives it. */
  async until(object: any, test: (object: any) => unknown): Promise<any> {
    let current: any;
    await eventually(async () => {
      current = await this.fresh(object);
      if (!current || !test(current))
        throw new Error(`Not there yet: ${JSON.stringify(current?.status)?.slice(0, 2000)}`);
    });
    return current;
  }

  async untilGone(object: any): Promise<void> {
    await eventually(async () => !(await this.fresh(object)));
  }
}
