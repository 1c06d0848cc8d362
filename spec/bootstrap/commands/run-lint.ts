import { command } from '../../../bootstrap/commands/lint.js';
import { runCommand } from './run-command.js';

/** Runs the command in this process, and gives what it printed and the exit code that it asked for. */
export async function runLint(...args: string[]): Promise<{ code: number; output: string }> {
  const { code, stdout } = await runCommand(command, ...args);
  return { code, output: stdout };
}
