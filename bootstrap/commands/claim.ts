import { Command, InvalidArgumentError, Option } from 'commander';
import type { ClaimFlags } from './claim/request.js';
import { withTenantFlags } from './claim/tenant.js';

const HELP = `
With a command, each output is in a variable such as CLAIM_PASSWORD, and the claim is released when the command ends.
Without one, the claim stays until you release it or its lifespan ends. If --name is in use, that claim is attached to,
and is never released.

-p size=3 sends a number, or text if the provider's schema asks for text. -p size:=JSON sends exactly that value.

Examples:
  poolkeeper claim preview -p branch=fix-1 -- npm test
  eval "$(poolkeeper claim preview --name pr-7 --for 2h -o env)"
  poolkeeper claim workshop --name april --count 40 --start 2031-04-09T09:00Z --for 8h
  poolkeeper claim workshop --name april --count 40 --wait -o csv > seats.csv

Exit codes: the command's; else 0 ready, 1 the claim failed or timed out, 2 could not run.`;

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function count(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

/** It reads the words as typed, since a wrong flag ends the parsing before `-o` has been seen. */
export function asksForEnv(args: readonly string[]): boolean {
  const flags = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  return flags.some((word, at) =>
    /^(-q?o ?|--output[= ])env$/.test(word.endsWith('env') ? word : `${word} ${flags[at + 1]}`),
  );
}

/** `eval "$(...)"` succeeds on empty text, so a script would go on without its environment. */
function failTheEval(code: number): void {
  if (code !== 0 && !process.stdout.isTTY) process.stdout.write('false\n');
}

export function command(): Command {
  if (process.argv[2] === 'claim' && asksForEnv(process.argv)) process.once('exit', failTheEval);
  const claim = new Command('claim')
    .description('claim an environment and print its outputs, or run a command with them')
    .usage('<provider> [options] [-- command...]')
    .argument('<provider>', 'what to claim')
    .argument('[command...]', 'a command to run, after --')
    .option('-p, --parameter <name=value>', 'a parameter of the provider; may be repeated', repeated)
    .option('--name <name>', "the claim's name (default: the provider's, with a random suffix)")
    .option('--for <duration>', "how long it lasts once it is ready, such as 2h (default: the provider's)")
    .option('--pool <name>', 'take it from this pool; repeat it to try several in order', repeated)
    .option('-l, --label <name=value>', 'a label for the claim; may be repeated', repeated)
    .option('--update', 'give the parameters to a claim of that name that has other values')
    .option('--lease <duration>', 'with a command: how soon the claim ends if this process is killed (default: 2m)')
    .option('--timeout <duration>', 'give up if it is not ready by then')
    .option('--wait-timeout <duration>', 'have the operator fail the claim if it is still queued by then')
    .option('--wait', 'wait until it is ready (the default, unless --start is given)')
    .option('--no-wait', 'make it, and leave')
    .addOption(
      new Option('-o, --output <format>', 'the output format').choices(['text', 'table', 'env', 'json', 'csv']),
    )
    .option('--show-secrets', 'print secret outputs in text and tables too')
    .option('-q, --quiet', 'print no progress')
    .optionsGroup('For a set of seats:')
    .option('--count <number>', 'make a ResourceClaimSet with this many seats', count)
    .option('--start <time>', 'when they are to be ready, such as 2031-04-09T09:00Z')
    .option('--end <time>', 'when they end, in place of --for')
    .option('--lead-time <duration>', 'how long before the start they are taken')
    .option('--all-or-nothing', 'under a cap, take none until all can be had')
    .optionsGroup('Connection:');
  return withTenantFlags(claim)
    .addHelpText('after', HELP)
    .action(async (provider: string, words: string[], flags: ClaimFlags) => {
      const { rawArgs } = (claim.parent ?? claim) as unknown as { rawArgs: string[] };
      const dashes = rawArgs.indexOf('--');
      const given = dashes < 0 ? 0 : rawArgs.length - dashes - 1;
      if (words.length > given)
        throw new Error(`Unexpected argument ${words[0]}. Put -- before a command, and -p before a parameter`);
      if (dashes >= 0 && words.length === 0) throw new Error('There is no command after --');
      process.exitCode = await (await import('./claim/run.js')).run(provider, words, flags);
    });
}
