// Installs the built package into a project outside the checkout, as a user would. Spec files share one project,
// which is made again only when something that the package holds has changed.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

export interface Installed {
  /** An ES module project that depends on poolkeeper. Write only into a folder of your own inside it. */
  readonly project: string;
  /** The package, in the project's node_modules. */
  readonly root: string;
  /** The `poolkeeper` command. */
  readonly bin: string;
}

const INSTALL_TIMEOUT_MS = 170_000;

const run = promisify(execFile);
const digest = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 16);

/** It packs dist/ as it is, so build first; `npm test` does. */
export async function installPackage(): Promise<Installed> {
  if (!existsSync(join(CHECKOUT, 'dist'))) throw new Error('There is no dist/ to pack: run `npm run build`');
  const project = join(tmpdir(), `poolkeeper-installed-${digest(CHECKOUT)}`);
  const { scripts, ...manifest } = JSON.parse(readFileSync(join(CHECKOUT, 'package.json'), 'utf8'));
  const contents = ['package.json', 'README.md', ...manifest.files].filter((path) => existsSync(join(CHECKOUT, path)));
  const [stamp, state] = [join(project, '.stamp'), digest(contents.flatMap(statesOf).join('\n'))];

  await alone(`${project}.lock`, async () => {
    if (existsSync(stamp) && readFileSync(stamp, 'utf8') === state) return;
    rmSync(project, { recursive: true, force: true });
    // Packed from a copy without scripts, so that no release of npm can rebuild dist/ under other specs.
    const source = join(project, '.source');
    for (const path of contents) cpSync(join(CHECKOUT, path), join(source, path), { recursive: true });
    writeFileSync(join(source, 'package.json'), JSON.stringify(manifest));
    writeFileSync(join(project, 'package.json'), JSON.stringify({ private: true, type: 'module' }));
    const npm = (...args: string[]) =>
      run('npm', [...args, '--ignore-scripts', '--loglevel=error'], { cwd: project, timeout: INSTALL_TIMEOUT_MS });
    const tarball = (await npm('pack', source)).stdout.trim().split('\n').at(-1)!;
    await npm('install', `./${tarball}`, '--prefer-offline', '--no-audit', '--no-fund');
    rmSync(source, { recursive: true });
    writeFileSync(stamp, state);
  });
  return {
    project,
    root: join(project, 'node_modules/poolkeeper'),
    bin: join(project, 'node_modules/.bin/poolkeeper'),
  };
}

function statesOf(path: string): string[] {
  const stats = statSync(join(CHECKOUT, path));
  if (!stats.isDirectory()) return [`${path} ${stats.size} ${stats.mtimeMs}`];
  return readdirSync(join(CHECKOUT, path)).flatMap((name) => statesOf(join(path, name)));
}

/** Spec files run in processes of their own. A lock that is older than an install can take was left by a dead one. */
async function alone(lock: string, work: () => Promise<void>): Promise<void> {
  for (;;) {
    try {
      mkdirSync(lock);
      break;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      const since = statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
      if (Date.now() - since > INSTALL_TIMEOUT_MS) rmSync(lock, { recursive: true, force: true });
      await setTimeout(100);
    }
  }
  try {
    await work();
  } finally {
    rmSync(lock, { recursive: true, force: true });
  }
}
