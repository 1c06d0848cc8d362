// Real NATS servers on loopback ports, for specs, benchmarks and the demo.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findProgram, howToGet } from './control-plane/programs.js';

export interface NatsSettings {
  /** How many servers. More than one form a cluster. */
  readonly size?: number;
  /** Settings inside the `jetstream` block, or false for servers without it. */
  readonly jetstream?: string | false;
  /** More lines for each server's configuration file. */
  readonly config?: string;
}

export interface Nats {
  /** The value for NATS_URL. */
  readonly url: string;
  readonly servers: readonly NatsServer[];
  /** SIGKILL for every server. */
  kill(): Promise<void>;
  /** Starts the servers that are not running, empty and on their old ports. */
  restart(): Promise<void>;
  stop(): Promise<void>;
}

const START_TIMEOUT_MS = 60_000;
const running = new Set<ChildProcess>();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));

export class NatsServer {
  #child: ChildProcess | undefined;
  /** What it has logged since its last start. */
  output = '';

  constructor(
    private readonly program: string,
    private readonly configFile: string,
    private readonly store: string,
    readonly port: number,
  ) {}

  get url(): string {
    return `nats://127.0.0.1:${this.port}`;
  }

  async start({ keepData = false } = {}): Promise<void> {
    if (this.#child) return;
    if (!keepData) rmSync(this.store, { recursive: true, force: true });
    const child = spawn(this.program, ['--config', this.configFile], { stdio: ['ignore', 'ignore', 'pipe'] });
    this.#child = child;
    this.output = '';
    running.add(child);
    await new Promise<void>((resolve, reject) => {
      const timer = setTimeout(() => child.kill('SIGKILL'), START_TIMEOUT_MS);
      child.stderr.on('data', (chunk) => {
        this.output = (this.output + chunk).slice(-100_000);
        if (!this.output.includes('Server is ready')) return;
        clearTimeout(timer);
        resolve();
      });
      child.once('error', reject).once('close', () => {
        clearTimeout(timer);
        running.delete(child);
        this.#child = undefined;
        reject(new Error(`nats-server did not start: ${this.output.slice(-500)}`));
      });
    });
  }

  async kill(): Promise<void> {
    const child = this.#child;
    if (child?.kill('SIGKILL')) await once(child, 'close');
  }

  /** Its connections stay open and carry nothing. */
  freeze(): void {
    this.#child?.kill('SIGSTOP');
  }

  thaw(): void {
    this.#child?.kill('SIGCONT');
  }
}

/** Resolves when the servers take clients. A cluster elects its JetStream leader a little later. */
export async function startNats({ size = 1, jetstream = '', config = '' }: NatsSettings = {}): Promise<Nats> {
  const program = await findProgram('nats-server');
  if (!program) throw new Error(howToGet('nats-server'));
  const folder = mkdtempSync(join(tmpdir(), 'poolkeeper-nats-'));
  const ports = await freePorts(2 * size);
  const routes = ports.slice(size).map((port) => `"nats://127.0.0.1:${port}"`);
  const servers = ports.slice(0, size).map((port, index) => {
    const [file, store] = [join(folder, `${index}.conf`), join(folder, `store-${index}`)];
    const lines = [
      `server_name: nats-${index}`,
      `listen: "127.0.0.1:${port}"`,
      jetstream === false ? '' : `jetstream {\nstore_dir: ${JSON.stringify(store)}\n${jetstream}\n}`,
      size > 1 ? `cluster { name: local, listen: "127.0.0.1:${ports[size + index]}", routes: [${routes}] }` : '',
      config,
    ];
    writeFileSync(file, lines.join('\n'));
    return new NatsServer(program, file, store, port);
  });

  const nats: Nats = {
    url: servers.map(({ url }) => url).join(','),
    servers,
    kill: async () => void (await Promise.all(servers.map((server) => server.kill()))),
    restart: async () => void (await Promise.all(servers.map((server) => server.start()))),
    async stop() {
      await nats.kill();
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await nats.restart().catch(async (error) => {
    await nats.stop();
    throw error;
  });
  return nats;
}

/** From below the range that the system hands out, so that nothing takes a port while its server is down. */
async function freePorts(count: number): Promise<number[]> {
  const ports = new Set<number>();
  for (let tries = 0; ports.size < count; tries++) {
    if (tries > 1000) throw new Error('Found no free loopback port');
    const port = 12_000 + Math.floor(Math.random() * 8000);
    const probe = createServer().listen(port, '127.0.0.1');
    if (!(await once(probe, 'listening').catch(() => undefined))) continue;
    await once(probe.close(), 'close');
    ports.add(port);
  }
  return [...ports];
}
