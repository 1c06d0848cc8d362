// A real etcd, kube-apiserver and kube-controller-manager on free loopback ports. There are no nodes, so Pods are
// stored but never run. It reads no kubeconfig but its own, and leaves nothing behind when this process ends.
import { execFileSync } from 'node:child_process';
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { connect } from '../../../protocols/kubernetes/connect.js';
import { kubeconfigText } from '../../../protocols/kubernetes/kubeconfig.js';
import { Cluster, type ClusterAddress } from './cluster.js';
import { eventually } from './eventually.js';
import { freePorts, Processes } from './processes.js';
import { findProgram, howToGet, type Program } from './programs.js';

export interface ControlPlaneOptions {
  /** False leaves out kube-controller-manager, and with it garbage collection and the emptying of namespaces. */
  readonly controllers?: boolean;
  readonly apiServerFlags?: readonly string[];
}

/** A server is neither there nor installable. The message says how to get it. */
export class ServersMissing extends Error {
  override readonly name = 'ServersMissing';
}

const ACTOR = 'actor';
const START_TIMEOUT_MS = 150_000;

export class ControlPlane extends Cluster {
  constructor(
    address: ClusterAddress,
    private readonly processes: Processes,
    private readonly apiServer: { readonly program: string; readonly args: string[] },
    private readonly etcd: { readonly program: string; readonly args: string[] },
  ) {
    super(address);
  }

  /** Resolves once it is ready. */
  async startApiServer(): Promise<void> {
    const { processes } = this;
    processes.start('kube-apiserver', this.apiServer.program, this.apiServer.args);
    const dead = (): string | undefined => ['etcd', 'kube-apiserver'].find((name) => !processes.isRunning(name));
    const timing = { timeoutMs: START_TIMEOUT_MS, intervalMs: 150 };
    const outcome = await eventually(async () => dead() ?? (await isReady(this.kubeconfig)), timing).catch(
      () => 'kube-apiserver',
    );
    if (outcome !== true) throw new Error(`${outcome} did not start:\n${processes.lastWords(outcome)}`);
  }

  /** By program. */
  cpuSeconds(): Record<string, number> {
    return this.processes.cpuSeconds();
  }

  stopApiServer(signal?: NodeJS.Signals): Promise<void> {
    return this.processes.stop('kube-apiserver', signal);
  }

  /** On the same port, with the same data. */
  async restartApiServer(signal?: NodeJS.Signals): Promise<void> {
    await this.stopApiServer(signal);
    await this.startApiServer();
  }

  /** Takes a snapshot of etcd, and gives the function that restores it and starts the API server again. */
  snapshot(): () => Promise<void> {
    const { processes, etcd } = this;
    const file = join(processes.folder, 'snapshot.db');
    const flag = (name: string): string => etcd.args.find((arg) => arg.startsWith(`--${name}=`))!;
    const value = (name: string): string => flag(name).slice(name.length + 3);
    const [etcdctl, etcdutl] = ['etcdctl', 'etcdutl'].map((name) => join(dirname(etcd.program), name)) as [
      string,
      string,
    ];
    execFileSync(etcdctl, [`--endpoints=${value('listen-client-urls')}`, 'snapshot', 'save', file], { stdio: 'pipe' });
    return async () => {
      await this.stopApiServer();
      await processes.stop('etcd');
      rmSync(value('data-dir'), { recursive: true });
      const flags = ['data-dir', 'initial-cluster', 'initial-advertise-peer-urls'].map(flag);
      // From etcd 3.6 on, only etcdutl restores.
      execFileSync(existsSync(etcdutl) ? etcdutl : etcdctl, ['snapshot', 'restore', file, ...flags], { stdio: 'pipe' });
      processes.start('etcd', etcd.program, etcd.args);
      await this.startApiServer();
    };
  }

  async stop(): Promise<void> {
    this.close();
    await this.processes.close();
  }
}

/** Throws ServersMissing if the servers cannot be had. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  try {
    return await start(options);
  } catch (error) {
    // Another process can take a port between our finding it free and the server's binding it.
    if (!String(error).includes('address already in use')) throw error;
    return start(options);
  }
}

async function start({ controllers = true, apiServerFlags = [] }: ControlPlaneOptions): Promise<ControlPlane> {
  const etcd = await need('etcd');
  const apiServer = await need('kube-apiserver');
  const manager = controllers && (await need('kube-controller-manager'));
  const [client, peer, secure] = (await freePorts(3)) as [number, number, number];
  const processes = new Processes();
  try {
    const address = writeFiles(processes.folder, secure);
    const args = [...apiServerArgs(processes.folder, client, secure), ...apiServerFlags];
    const store = { program: etcd, args: etcdArgs(etcd, processes.folder, client, peer) };
    const plane = new ControlPlane(address, processes, { program: apiServer, args }, store);
    processes.start('etcd', store.program, store.args);
    await plane.startApiServer();
    if (manager) {
      processes.start('kube-controller-manager', manager, [
        `--kubeconfig=${address.kubeconfig}`,
        '--secure-port=0',
        '--leader-elect=false',
        '--kube-api-qps=200',
        '--kube-api-burst=400',
        '--controllers=garbagecollector,namespace,resourcequota,clusterrole-aggregation',
      ]);
    }
    await plane.open();
    await plane.grant(ACTOR, [{ apiGroups: [''], resources: ['users', 'serviceaccounts'], verbs: ['impersonate'] }]);
    return plane;
  } catch (error) {
    await processes.close();
    throw error;
  }
}

async function need(name: Program): Promise<string> {
  const path = await findProgram(name);
  if (!path) throw new ServersMissing(howToGet(name));
  return path;
}

function writeFiles(folder: string, port: number): ClusterAddress {
  const write = (name: string, text: string | Buffer): void => writeFileSync(join(folder, name), text, { mode: 0o600 });
  const [adminToken, actorToken] = [randomBytes(16).toString('hex'), randomBytes(16).toString('hex')];
  const [url, certificateAuthority] = [`https://127.0.0.1:${port}`, join(folder, 'certs', 'apiserver.crt')];
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const rules = [{ level: 'Metadata', users: [ACTOR] }, { level: 'None' }];
  write('sa.key', privateKey.export({ type: 'sec1', format: 'pem' }));
  write('tokens.csv', `${adminToken},admin,1,system:masters\n${actorToken},${ACTOR},2\n`);
  write(
    'audit.json',
    JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', omitStages: ['RequestReceived'], rules }),
  );
  write(
    'kubeconfig',
    kubeconfigText({ server: url, 'certificate-authority': certificateAuthority }, { token: adminToken }),
  );
  return { url, folder, certificateAuthority, kubeconfig: join(folder, 'kubeconfig'), adminToken, actorToken };
}

function etcdArgs(program: string, folder: string, client: number, peer: number): string[] {
  const [, major, minor] = /(\d+)\.(\d+)/.exec(execFileSync(program, ['--version'], { encoding: 'utf8' })) ?? [];
  const experimental = Number(major) === 3 && Number(minor) < 6 ? 'experimental-' : '';
  const [clientUrl, peerUrl] = [`http://127.0.0.1:${client}`, `http://127.0.0.1:${peer}`];
  return [
    `--data-dir=${join(folder, 'etcd')}`,
    '--unsafe-no-fsync',
    '--logger=zap',
    '--log-level=error',
    // Older etcd cannot be asked for a watch's progress. Without these notices, a watch of a quiet kind can fail
    // with "Too large resource version".
    `--${experimental}watch-progress-notify-interval=500ms`,
    `--listen-client-urls=${clientUrl}`,
    `--advertise-client-urls=${clientUrl}`,
    `--listen-peer-urls=${peerUrl}`,
    `--initial-advertise-peer-urls=${peerUrl}`,
    `--initial-cluster=default=${peerUrl}`,
  ];
}

function apiServerArgs(folder: string, etcdPort: number, port: number): string[] {
  return [
    `--etcd-servers=http://127.0.0.1:${etcdPort}`,
    `--cert-dir=${join(folder, 'certs')}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    `--secure-port=${port}`,
    '--endpoint-reconciler-type=none',
    '--service-cluster-ip-range=10.0.0.0/16',
    '--service-account-issuer=https://kubernetes.default.svc',
    `--service-account-key-file=${join(folder, 'sa.key')}`,
    `--service-account-signing-key-file=${join(folder, 'sa.key')}`,
    `--token-auth-file=${join(folder, 'tokens.csv')}`,
    '--authorization-mode=RBAC',
    '--disable-admission-plugins=ServiceAccount',
    `--audit-policy-file=${join(folder, 'audit.json')}`,
    `--audit-log-path=${join(folder, 'audit.log')}`,
    '--audit-log-maxsize=4000',
  ];
}

async function isReady(kubeconfig: string): Promise<boolean> {
  const { transport } = await connect({ kubeconfig });
  let timer: NodeJS.Timeout | undefined;
  const ready = await new Promise<boolean>((resolve) => {
    const listener = { answered: ({ code }: { code: number }) => resolve(code === 200), failed: () => resolve(false) };
    const exchange = transport.request({ method: 'GET', path: '/readyz' }, listener);
    timer = setTimeout(() => {
      exchange.cancel();
      resolve(false);
    }, 10_000);
  });
  clearTimeout(timer);
  transport.closeIdle();
  return ready;
}
