import { Command } from 'commander';
import { withConnectionFlags } from './connection.js';
import { withOutputFlag } from './output.js';
import type { StatusFlags } from './status/run.js';

const HELP = `
Replicas are known only to NATS. To log in to it, set the variables that the operator has, such as NATS_TOKEN.

Examples:
  poolkeeper status
  poolkeeper status --watch --nats-url nats://localhost:4222
  poolkeeper status -n team-a -o json | jq '.claims.notReady[].name'

Exit codes: 0 all is well, 1 a pool, provider, claim or replica is in trouble, 2 could not run.`;

export function command(): Command {
  const status = new Command('status')
    .description('show the pools, the claims that wait and why, and the replicas')
    .option('-w, --watch', 'keep it up to date until Ctrl-C')
    .option('-n, --namespace <name>', 'only the claims in this namespace (default: all that you may list)')
    .option('--all', 'list every claim that is not ready, not only the first 20')
    .option('--nats-url <url>', "the operator's NATS (default: $NATS_URL)");
  return withConnectionFlags(withOutputFlag(status))
    .addHelpText('after', HELP)
    .action(async (flags: StatusFlags) => {
      process.exitCode = await (await import('./status/run.js')).run(flags);
    });
}
