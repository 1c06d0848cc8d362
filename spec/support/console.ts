// Runs `poolkeeper console` as a user would.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { eventually } from './control-plane/eventually.js';
import { MAIN } from './site.js';

export interface RunningConsole {
  /** With the token. */
  readonly address: string;
  stop(): Promise<unknown>;
}

/** Nothing inherited can point it at another cluster. */
export async function startConsole(env: Record<string, string>, ...flags: string[]): Promise<RunningConsole> {
  const child = spawn(process.execPath, [MAIN, 'console', '--port', '0', ...flags], { env });
  const closed = once(child, 'close');
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  let [output, hasEnded] = ['', false];
  void closed.then(() => (process.off('exit', kill), (hasEnded = true)));
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  await eventually(() => hasEnded || output.includes('Ctrl-C'));
  if (hasEnded) throw new Error(output);
  return { address: /http:\S+/.exec(output)![0], stop: () => (child.kill('SIGINT'), closed) };
}
