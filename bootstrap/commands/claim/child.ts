// Runs the user's command, and passes signals on to it.
import { spawn, spawnSync } from 'node:child_process';
import { constants } from 'node:os';
import { isatty } from 'node:tty';
import { say } from './tenant.js';

const FORWARDED = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2'] as const;
/** A terminal sends these to every process in its foreground, and many programs take a second one as "quit now". */
const FROM_KEYS: readonly string[] = ['SIGINT', 'SIGQUIT'];

/** As a shell reports it. */
export const exitCodeFor = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];

/** Gives its exit code. */
export function runChild([program, ...args]: readonly string[], variables: Record<string, string>): Promise<number> {
  return new Promise((resolve) => {
    const child = spawn(program!, args, { stdio: 'inherit', env: { ...process.env, ...variables } });
    const forward = (signal: NodeJS.Signals): void => {
      if (!(FROM_KEYS.includes(signal) && isInForeground())) child.kill(signal);
    };
    const end = (code: number): void => {
      for (const signal of FORWARDED) process.off(signal, forward);
      resolve(code);
    };
    for (const signal of FORWARDED) process.on(signal, forward);
    child.on('exit', (code, signal) => end(code ?? exitCodeFor(signal!)));
    child.on('error', ({ code, message }: NodeJS.ErrnoException) => {
      say(code === 'ENOENT' ? `${program}: command not found` : `${program}: ${message}`);
      if (child.pid === undefined) end(code === 'ENOENT' ? 127 : 126);
    });
  });
}

function isInForeground(): boolean {
  if (!isatty(0) && !isatty(2)) return false;
  return (
    spawnSync('ps', ['-o', 'stat=', '-p', String(process.pid)], { encoding: 'utf8' }).stdout?.includes('+') ?? false
  );
}
