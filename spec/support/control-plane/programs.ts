// Finds the servers and tools that specs, benchmarks and the demo run, and installs missing ones into a cache folder.
import { execFile } from 'node:child_process';
import { accessSync, constants, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';

const CONDA_PACKAGES = {
  etcd: 'etcd',
  'kube-apiserver': 'kubernetes-server',
  'kube-controller-manager': 'kubernetes-server',
  kubectl: 'kubernetes-client',
  helm: 'kubernetes-helm',
};
const CONDA_CLIENTS = ['micromamba', 'mamba', 'conda'];
const INSTALL_TIMEOUT_MS = 600_000;

export type Program = keyof typeof CONDA_PACKAGES | 'nats-server';

const run = promisify(execFile);
const installs = new Map<string, Promise<void>>();
const failures = new Map<string, string>();

const packageOf = (name: Program): string => (name === 'nats-server' ? name : CONDA_PACKAGES[name]);

export function cacheFolder(): string {
  return process.env.POOLKEEPER_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'poolkeeper');
}

/** The path of a program, installing it first if need be. Undefined if it cannot be had; `howToGet` says why. */
export async function findProgram(name: Program): Promise<string | undefined> {
  const found = locateProgram(name);
  if (found || process.env.POOLKEEPER_NO_INSTALL) return found;
  const wanted = packageOf(name);
  if (!installs.has(wanted)) installs.set(wanted, install(wanted));
  await installs.get(wanted);
  return locateProgram(name);
}

/** The path of a program that is there already: in KUBEBUILDER_ASSETS, on PATH, in /usr/sbin or in the cache. */
export function locateProgram(name: Program): string | undefined {
  const cached = ['bin', 'usr/sbin', 'usr/bin'].map((folder) => join(cacheFolder(), packageOf(name), folder));
  return firstExecutable(name, [process.env.KUBEBUILDER_ASSETS ?? '', ...searchPath(), '/usr/sbin', ...cached]);
}

/** One line for someone whose machine lacks the program. */
export function howToGet(name: Program): string {
  const advice =
    name === 'nats-server'
      ? 'install it (apt-get install nats-server, or brew install nats-server)'
      : `put it on PATH or in KUBEBUILDER_ASSETS, or install micromamba so that conda-forge's ${packageOf(name)} is fetched`;
  const failure = failures.get(packageOf(name));
  return `${name} was not found: ${advice}.${failure ? ` Installing it failed: ${failure}` : ''}`;
}

const searchPath = (): string[] => (process.env.PATH ?? '').split(delimiter);

function firstExecutable(name: string, folders: string[]): string | undefined {
  return folders
    .filter(Boolean)
    .map((folder) => join(folder, name))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return statSync(path).isFile();
      } catch {
        return false;
      }
    });
}

/** Installs beside the final place and renames, so that a parallel or interrupted run never sees half a package. */
async function install(wanted: string): Promise<void> {
  const fromDebian = wanted === 'nats-server';
  const installer = (fromDebian ? ['apt-get'] : CONDA_CLIENTS)
    .map((name) => firstExecutable(name, searchPath()))
    .find(Boolean);
  if (!installer) return;
  let staging: string | undefined;
  try {
    mkdirSync(cacheFolder(), { recursive: true });
    staging = mkdtempSync(join(cacheFolder(), '.installing-'));
    const prefix = join(staging, 'prefix');
    const options = { cwd: staging, timeout: INSTALL_TIMEOUT_MS, maxBuffer: 2 ** 26 };
    console.error(`Installing ${wanted} into ${cacheFolder()}, once.`);
    if (fromDebian) {
      await run(installer, ['download', wanted], options);
      await run('dpkg', ['-x', readdirSync(staging).find((file) => file.endsWith('.deb'))!, prefix], options);
    } else {
      const channel = ['--override-channels', '--channel', 'conda-forge'];
      await run(installer, ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, wanted], options);
    }
    renameSync(prefix, join(cacheFolder(), wanted));
  } catch (error) {
    failures.set(wanted, (error as Error).message.trim().split('\n').slice(-3).join(' '));
  } finally {
    if (staging) rmSync(staging, { recursive: true, force: true });
  }
}
