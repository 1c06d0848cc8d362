import { Command } from 'commander';
import { droppedGuards } from '../dropped-guards.js';
import { switchFrom } from '../env.js';
import { readManifests } from '../manifests/read.js';
import { namesOf, openApi, withConnectionFlags, type ConnectionFlags } from './connection.js';
import { lintCluster } from './lint/cluster.js';
import { lintFiles } from './lint/files.js';
import { codesIn, format, type LintOptions, type Report } from './lint/report.js';
import { painter, printable, printJson, withOutputFlag, type OutputFlags } from './output.js';

interface Flags extends ConnectionFlags, OutputFlags {
  readonly cluster?: boolean;
  readonly eta?: boolean;
  readonly strict?: boolean;
  readonly strictTenancy?: boolean;
  readonly ignore?: string[];
}

const HELP = `
Examples:
  poolkeeper lint providers/ pool.yaml
  kustomize build . | poolkeeper lint -
  poolkeeper lint --cluster              before a move from Poolboy
  poolkeeper lint providers/ --strict -o json
  poolkeeper lint providers/ --ignore OpenTemplate,ClaimablePart

Exit codes: 0 no errors, 1 errors found, 2 could not run.`;

export function command(): Command {
  const lint = new Command('lint')
    .description('find mistakes in providers, pools, handles and claims')
    .argument('[files...]', 'YAML or JSON files, folders, or - for standard input')
    .option('--cluster', 'check a live installation instead of files')
    .option('--eta', 'the operator has eta templates enabled (default: $ETA_TEMPLATES_ENABLED)')
    .option('--no-eta', 'the operator has eta templates disabled')
    .option('--strict-tenancy', 'the operator runs with STRICT_TENANCY=true (default: $STRICT_TENANCY)')
    .option('--ignore <codes>', 'pass over findings with these codes; repeatable', (codes, earlier: string[] = []) => [
      ...earlier,
      ...codesIn(codes),
    ])
    .option('--strict', 'exit 1 on warnings too');
  return withConnectionFlags(withOutputFlag(lint)).addHelpText('after', HELP).action(run);
}

async function run(files: string[], flags: Flags): Promise<void> {
  if (flags.cluster && files.length > 0) throw new Error('give files or --cluster, not both');
  const { env } = process;
  const etaEnabled = flags.eta ?? (env.ETA_TEMPLATES_ENABLED ? switchFrom(env, 'ETA_TEMPLATES_ENABLED') : undefined);
  const strictTenancy = flags.strictTenancy ?? switchFrom(env, 'STRICT_TENANCY');
  const options = { etaEnabled, strictTenancy, ignore: flags.ignore };
  const report = await (flags.cluster ? ofCluster(flags, options) : ofFiles(files, flags, options));

  if (flags.output === 'json') printJson(report);
  else process.stdout.write(format(report, painter()));
  if (report.errors > 0 || (flags.strict && report.warnings > 0)) process.exitCode = 1;
}

async function ofFiles(files: string[], flags: Flags, options: LintOptions): Promise<Report> {
  if (files.length === 0) throw new Error('give files to check, - for standard input, or --cluster');
  const read = await readManifests(files);
  // An export that failed leaves an empty file, and that must not pass for a clean one.
  if (read.manifests.length + read.problems.length === 0) {
    throw new Error(
      `there are no objects in ${files.map((file) => (file === '-' ? 'standard input' : file)).join(', ')}`,
    );
  }
  return lintFiles(read, { domain: namesOf(flags).domain, ...options });
}

async function ofCluster(flags: Flags, options: LintOptions): Promise<Report> {
  const { api, names } = await openApi(flags);
  const isNamespaceGiven = Boolean(flags.operatorNamespace || process.env.OPERATOR_NAMESPACE);
  try {
    // If the kinds are not served, listing them says so.
    const dropped = await droppedGuards(api, names).catch(() => undefined);
    const note = (text: string): void => void process.stderr.write(`note: ${printable(text)}\n`);
    return await lintCluster(api, { names, isNamespaceGiven, dropped, note, ...options });
  } finally {
    api.close();
  }
}
