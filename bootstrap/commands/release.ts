import { Command } from 'commander';
import { asTenant, find, isMissing, withTenantFlags, type TenantFlags } from './claim/tenant.js';

const HELP = `
Examples:
  poolkeeper release pr-7
  poolkeeper release "$POOLKEEPER_CLAIM" --uid "$POOLKEEPER_CLAIM_UID" --ignore-not-found

Exit codes: 0 released, 2 could not run, or there is no such claim.`;

interface ReleaseFlags extends TenantFlags {
  readonly uid?: string;
  readonly wait?: boolean;
  readonly ignoreNotFound?: boolean;
}

export function command(): Command {
  const release = new Command('release')
    .description('delete a claim or a set, and with it the environment')
    .argument('<name>', 'a claim or a set; pkclaim/NAME or pkset/NAME if both exist')
    .option('--uid <uid>', 'only if it has this uid, and is not a later one of the same name')
    .option('--wait', "wait until the environment's objects have gone")
    .option('--ignore-not-found', 'succeed if it has gone already');
  return withTenantFlags(release)
    .addHelpText('after', HELP)
    .action(async (name: string, flags: ReleaseFlags) => {
      process.exitCode = await asTenant(flags, async (client) => {
        try {
          const held = await find(client, name, flags.uid);
          await held.release({ wait: flags.wait });
          process.stdout.write(`${held.name} released\n`);
        } catch (error) {
          if (!(flags.ignoreNotFound && isMissing(error))) throw error;
        }
        return 0;
      });
    });
}
