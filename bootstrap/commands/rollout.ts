import { Command, InvalidArgumentError } from 'commander';
import { parseDuration } from '../../protocols/templates/durations.js';
import { withConnectionFlags } from './connection.js';
import { withOutputFlag } from './output.js';
import type { MoveFlags, StatusFlags } from './rollout/run.js';

const HELP = `
A provider with spec.rollout.type: NewOnly keeps each bound handle on the revision that it was bound with.

Examples:
  poolkeeper rollout status database
  poolkeeper rollout promote database -n team-a
  poolkeeper rollout promote database --count 10 --yes
  poolkeeper rollout undo database

Exit codes: 0 done, 1 stopped or declined, 2 could not run.`;

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined || ms < 0) throw new InvalidArgumentError('It must be a length of time, such as 30s or 5m.');
  return ms;
}

const about = (name: string, description: string): Command =>
  withConnectionFlags(new Command(name).description(description).argument('<provider>', 'the ResourceProvider'));

const moving = (name: 'promote' | 'undo', description: string): Command =>
  about(name, description)
    .option('-n, --namespace <name>', 'only the handles of claims in this namespace')
    .option('--count <number>', 'at most this many handles (default: all)', positive)
    .option('-y, --yes', 'do not ask')
    .action(async (provider: string, flags: MoveFlags) => {
      process.exitCode = await (await import('./rollout/run.js')).move(name, provider, flags);
    });

export function command(): Command {
  const status = withOutputFlag(about('status', 'show how many handles are on each revision')).action(
    async (provider: string, flags: StatusFlags) => (await import('./rollout/run.js')).status(provider, flags),
  );
  const promote = moving('promote', 'move handles to the current revision, a few at a time')
    .option('--batch <number>', 'handles in each step (default: one, and then a tenth of all)', positive)
    .option('--interval <duration>', 'how long a step is watched before the next (default: 5s)', duration)
    .option('--timeout <duration>', 'how long promoted handles may take to be ready again (default: 30s)', duration)
    .option('--ignore-unready', 'go on although promoted handles are not ready');
  const undo = moving('undo', 'move the handles of the latest promotion back').option(
    '--from <revision>',
    'undo the promotion to this revision instead',
    positive,
  );

  const rollout = new Command('rollout')
    .description("move running environments to a provider's current revision, or back")
    .showHelpAfterError('(add --help for usage)')
    .exitOverride()
    .addHelpText('after', HELP);
  for (const one of [status, promote, undo]) rollout.addCommand(one.copyInheritedSettings(rollout));
  return rollout;
}
