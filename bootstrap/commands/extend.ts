import { Command } from 'commander';
import { asTenant, find, say, withTenantFlags, type TenantFlags } from './claim/tenant.js';
import { printJson, withOutputFlag, type OutputFlags } from './output.js';

const HELP = `
Example:
  poolkeeper extend pr-7 30m

Exit codes: 0 all of it was granted, 1 a limit gave less, or there is no end to move, 2 could not run.`;

interface ExtendFlags extends TenantFlags, OutputFlags {
  readonly uid?: string;
}

export function command(): Command {
  const extend = new Command('extend')
    .description('move the end of a claim or a set later')
    .argument('<name>', 'a claim or a set; pkclaim/NAME or pkset/NAME if both exist')
    .argument('<duration>', 'how much later, such as 30m')
    .option('--uid <uid>', 'only if it has this uid');
  return withTenantFlags(withOutputFlag(extend))
    .addHelpText('after', HELP)
    .action(async (name: string, duration: string, flags: ExtendFlags) => {
      process.exitCode = await asTenant(flags, async (client) => {
        const { ending } = await import('./claim/print.js');
        const held = await find(client, name, flags.uid);
        const { endsAt, isLimited } = await held.extend(duration);
        if (flags.output === 'json') printJson({ name: held.name, uid: held.uid, endsAt, limited: isLimited });
        else process.stdout.write(`${held.name} ${ending(client, endsAt)}\n`);
        if (isLimited) say('That is less than you asked for: a limit on its lifespan allows no more for now');
        return isLimited ? 1 : 0;
      });
    });
}
