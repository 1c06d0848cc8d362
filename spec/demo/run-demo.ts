// Runs the demo as `npm run demo` does, for its specs.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';

export function runDemo(args: string[], env: Record<string, string | undefined>) {
  const home = mkdtempSync(join(tmpdir(), 'poolkeeper-demo-'));
  // If the demo or anything that it starts read the user's own settings, these would make it fail.
  writeFileSync(join(home, 'kubeconfig'), 'not: [a kubeconfig');
  const users = { KUBECONFIG: join(home, 'kubeconfig'), NATS_URL: 'not a URL', OPERATOR_DOMAIN: 'not a domain' };
  // tsx caches what it compiles under TMPDIR, and would otherwise start from nothing.
  const cache = `tsx-${userInfo().uid}`;
  mkdirSync(join(tmpdir(), cache), { recursive: true });
  symlinkSync(join(tmpdir(), cache), join(home, cache));
  const child = spawn(process.execPath, ['--import', 'tsx', 'spec/demo/main.ts', ...args], {
    env: { ...env, ...users, TMPDIR: home },
  });
  onTestFinished(() => {
    child.kill('SIGKILL');
    rmSync(home, { recursive: true, force: true });
  });
  const demo = {
    child,
    output: '',
    /** It exits 0, and leaves no folder of its own behind. */
    async endsCleanly(): Promise<void> {
      expect(await closed, demo.output).toEqual([0, null]);
      expect(readdirSync(home).filter((name) => name.startsWith('poolkeeper'))).toEqual([]);
    },
  };
  const closed = once(child, 'close');
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (demo.output += chunk));
  return demo;
}

/** What every form of the demo shows. */
export const STORY = new RegExp(
  [
    'Pool previews has 3 of 3 ready',
    '\\d m?s  Claim fix-1 is ready, warm from pool previews',
    'Claim older is ready, built cold',
    'Claim ancient is refused',
    '/parameters/postgres is 17, and the claim wants 16',
    'testing against db.preview-\\w+.svc',
    'ResourceQuota is there already: requests.cpu=500m',
    'The budget is spent',
    'Pool budgeted-sandboxes has 2 of 2 ready',
  ].join('[^]*'),
);

export const FAILOVER = /Shards: \d+ \+ \d+ \+ \d+[^]*replica-1 is killed[^]*All 12 claims .* are bound and ready/;
