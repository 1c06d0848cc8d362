// Child processes and a scratch folder that do not outlive this process, however it ends.
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

// The janitor's input closes when this process ends, even by SIGKILL, which no handler here could see.
// Each line lists the children that are alive.
const JANITOR = 'while read -r line; do pids=$line; done; [ -z "$pids" ] || { kill -9 $pids; sleep 1; }; rm -rf "$1"';
const TICKS_PER_SECOND = 100;

export class Processes {
  readonly folder = mkdtempSync(join(tmpdir(), 'poolkeeper-'));
  readonly #running = new Map<string, ChildProcess>();
  readonly #janitor = spawn('/bin/sh', ['-c', JANITOR, 'janitor', this.folder], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });

  /** Its output goes to NAME.log in the folder. */
  start(name: string, program: string, args: string[]): void {
    const log = openSync(join(this.folder, `${name}.log`), 'a');
    // Detached, so that Ctrl-C lets clients finish before their servers go.
    const child = spawn(program, args, { detached: true, stdio: ['ignore', log, log], env: {} });
    closeSync(log);
    const forget = (): void => {
      this.#running.delete(name);
      this.#tellJanitor();
    };
    this.#running.set(name, child.once('exit', forget).once('error', forget));
    this.#tellJanitor();
  }

  isRunning(name: string): boolean {
    return this.#running.has(name);
  }

  /** What each has used so far. Empty on a system without /proc. */
  cpuSeconds(): Record<string, number> {
    const known = [...this.#running].filter(([, { pid }]) => existsSync(`/proc/${pid}/stat`));
    return Object.fromEntries(
      known.map(([name, { pid }]) => {
        const afterName = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)!;
        const [user, system] = afterName.split(' ').slice(11, 13);
        return [name, (Number(user) + Number(system)) / TICKS_PER_SECOND];
      }),
    );
  }

  lastWords(name: string): string {
    return readFileSync(join(this.folder, `${name}.log`), 'utf8')
      .trim()
      .split('\n')
      .slice(-5)
      .join('\n');
  }

  async stop(name: string, signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    const child = this.#running.get(name);
    if (child?.kill(signal)) await once(child, 'exit');
  }

  async close(): Promise<void> {
    await Promise.all([...this.#running.keys()].map((name) => this.stop(name)));
    if (this.#janitor.stdin.writableEnded) return;
    this.#janitor.stdin.end();
    await once(this.#janitor, 'exit');
  }

  #tellJanitor(): void {
    const { stdin } = this.#janitor;
    if (stdin.writable) stdin.write(`${[...this.#running.values()].map(({ pid }) => pid).join(' ')}\n`);
  }
}

export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}
