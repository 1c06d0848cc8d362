import { Command, Option } from 'commander';
import { withConnectionFlags } from './connection.js';
import type { PlanFlags } from './plan/run.js';

const HELP = `
Nothing is written. Secrets are masked.

Examples:
  poolkeeper plan -f providers/ -f pools.yaml
  kustomize build . | poolkeeper plan -f - -o markdown > plan.md

Exit codes: 0 no change, 1 changes, 2 could not run.`;

export function command(): Command {
  const formats = ['text', 'json', 'markdown'];
  const plan = new Command('plan')
    .description('show what applying these providers, pools and claims would do to running environments')
    .requiredOption('-f, --filename <files...>', 'YAML or JSON files, folders, or - for standard input')
    .addOption(new Option('-o, --output <format>', 'the output format').choices(formats).default('text'))
    .option('-n, --namespace <name>', "the namespace of claims that name none (default: the context's)")
    .option('--all', 'list every object, and not only the first few of each group')
    .option('--eta', 'run eta templates, which are JavaScript, on this machine')
    .option('--no-eta', 'the operator has eta templates disabled')
    .option('--strict-tenancy', 'the operator runs with STRICT_TENANCY=true (default: $STRICT_TENANCY)');
  return withConnectionFlags(plan)
    .addHelpText('after', HELP)
    .action(async (flags: PlanFlags) => {
      process.exitCode = await (await import('./plan/run.js')).run(flags);
    });
}
