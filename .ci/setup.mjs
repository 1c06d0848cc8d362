// Makes a fresh clone ready to run: installs the locked packages if they are missing or out of date, then builds.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = new URL('../', import.meta.url);
const packagesOf = (path) => JSON.parse(readFileSync(new URL(path, root), 'utf8')).packages;

function isInstalled() {
  if (!existsSync(new URL('node_modules/.package-lock.json', root))) return false;
  const installed = packagesOf('node_modules/.package-lock.json');
  return Object.entries(packagesOf('package-lock.json')).every(
    ([path, { version, optional }]) => path === '' || optional || installed[path]?.version === version,
  );
}

// `npm ci` builds too, through the prepare script.
const args = isInstalled() ? ['run', '--silent', 'build'] : ['ci', '--include=dev'];
process.exitCode = spawnSync('npm', args, { cwd: fileURLToPath(root), stdio: 'inherit' }).status ?? 1;
