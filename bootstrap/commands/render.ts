import { Command, Option } from 'commander';
import { withInstallationFlags } from './connection.js';
import type { RenderFlags } from './render/run.js';

const HELP = `
Each claim is rendered as if no warm handle served it. If the files hold no claim, or with
--pools, one warm handle of each pool is rendered. Handle names and random values are
stand-ins, the same on every run, so do not apply the output.

Examples:
  poolkeeper render deploy/examples/*.yaml
  poolkeeper render providers/ claim.yaml -o json | jq '.items[].kind'
  kubectl get pkprovider -A -o yaml | poolkeeper render - claim.yaml

Exit codes: 0 rendered, 1 a file, a claim or a pool is at fault, 2 could not run.`;

export function command(): Command {
  const render = new Command('render')
    .description('show the objects that claims or pools would create, with no cluster')
    .argument(
      '<files...>',
      'the claims or pools, and their providers: YAML or JSON files, folders, or - for standard input',
    )
    .addOption(new Option('-o, --output <format>', 'the output format').choices(['yaml', 'json']).default('yaml'))
    .option('-n, --namespace <name>', 'the namespace of claims that name none', 'default')
    .option('--now <time>', 'the time that templates see, such as 2031-04-09T17:05:00Z (default: the present)')
    .option('--pools', 'render the pools too, although the files hold claims')
    .option('--eta', 'run eta templates, which are JavaScript, on this machine');
  return withInstallationFlags(render)
    .addHelpText('after', HELP)
    .action(async (files: string[], flags: RenderFlags) => {
      process.exitCode = await (await import('./render/run.js')).run(files, flags);
    });
}
