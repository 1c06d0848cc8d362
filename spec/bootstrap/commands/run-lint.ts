import { vi } from 'vitest';
import { command } from '../../../bootstrap/commands/lint.js';

/** Runs the command in this process, and gives what it printed and the exit code that it asked for. */
export async function runLint(...args: string[]): Promise<{ code: number; output: string }> {
  let output = '';
  const write = vi.spyOn(process.stdout, 'write').mockImplementation((text) => Boolean((output += text)));
  try {
    await command().parseAsync(args, { from: 'user' });
    return { code: Number(process.exitCode ?? 0), output };
  } finally {
    write.mockRestore();
    process.exitCode = undefined;
  }
}
