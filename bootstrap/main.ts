#!/usr/bin/env node
// The command line. Only the command that is asked for is loaded, so the operator never pays for the others.
import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { messageOf } from '../protocols/runtime/log.js';
import { printable } from './printable.js';

const COMMANDS = [
  'claim',
  'extend',
  'release',
  'run',
  'catalogue',
  'console',
  'status',
  'explain',
  'lint',
  'render',
  'plan',
  'rollout',
  'brake',
  'pause',
  'resume',
  'load',
];
/** 1 is for a command that ran and found something wrong. */
const COULD_NOT_RUN = 2;

const manifest = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')) as {
  version: string;
};
const program = new Command('poolkeeper')
  .description('Keeps pools of slow-to-provision resources warm, and hands them to claims')
  .version(manifest.version)
  .showHelpAfterError('(add --help for usage)')
  .exitOverride();

const asked = process.argv[2] ?? '';
for (const name of COMMANDS.includes(asked) ? [asked] : COMMANDS) {
  const { command } = (await import(`./commands/${name}.js`)) as { command: () => Command };
  const one = command();
  for (const each of [one, ...one.commands]) each.copyInheritedSettings(program);
  program.addCommand(one);
}

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') process.exit(0);
  process.stderr.write(`poolkeeper: The output could not be written: ${printable(messageOf(error))}\n`);
  process.exit(COULD_NOT_RUN);
});

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) process.stderr.write(`poolkeeper: ${printable(messageOf(error))}\n`);
  process.exit(error instanceof CommanderError && error.exitCode === 0 ? 0 : COULD_NOT_RUN);
}
