import { Command } from 'commander';
import { withConnectionFlags } from './connection.js';
import type { ExplainFlags } from './explain/run.js';
import { withOutputFlag } from './output.js';

const HELP = `
The right to read the claim is enough. To compare it with the pools, you must also be able
to list the providers, pools and handles in the operator's namespace.

Examples:
  poolkeeper explain my-sandbox -n team-a
  poolkeeper explain pkset/workshop
  poolkeeper explain team-a/my-sandbox -o json | jq .reason

Exit codes: 0 the claim is ready or on its way, 1 something must be mended, 2 could not run.`;

export function command(): Command {
  const explain = new Command('explain')
    .description('say where a claim stands, what it waits for, and why warm handles do or do not match it')
    .argument('<claim>', 'the name of a ResourceClaim or ResourceClaimSet, or NAMESPACE/NAME')
    .option('-n, --namespace <name>', "the claim's namespace (default: the context's)")
    .option('--eta', "run the providers' eta templates, which are JavaScript, on this machine")
    .option('--show-secrets', 'print the summary and the parameters unmasked');
  return withConnectionFlags(withOutputFlag(explain))
    .addHelpText('after', HELP)
    .action(async (claim: string, flags: ExplainFlags) => {
      process.exitCode = await (await import('./explain/run.js')).run(claim, flags);
    });
}
