// The command line of a user's operator: it runs, or prints the manifests that it needs.
import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { stringify } from 'yaml';
import type { Manifest } from '../../actors/framework/manifests/crd.js';
import type { WebhookAddress } from '../../actors/framework/manifests/webhooks.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Installable, ManifestOptions } from './installable.js';
import { namespacesFrom, webhookPortFrom, type RunOptions } from './run.js';

interface Printable extends Installable {
  run(options: RunOptions): Promise<void>;
  crds(): Manifest[];
  rbac(options: ManifestOptions): Manifest[];
  webhookConfigurations(options: ManifestOptions & WebhookAddress): Manifest[];
}

export async function main(operator: Printable, options: RunOptions, args: readonly string[]): Promise<void> {
  const program = new Command(operator.name);
  const printing = (
    name: string,
    description: string,
    make: (flags: Record<string, string | undefined>) => Manifest[],
  ): Command =>
    program
      .command(name)
      .description(description)
      .action((flags: Record<string, string>) => {
        try {
          process.stdout.write(
            make(flags)
              .map((one) => `---\n${stringify(one, { version: '1.1', aliasDuplicateObjects: false })}`)
              .join(''),
          );
        } catch (error) {
          program.error(`${operator.name}: ${messageOf(error)}`);
        }
      });
  const installed = (operatorNamespace?: string): ManifestOptions => ({
    operatorNamespace,
    namespaces: namespacesFrom(options),
    leaderElection: options.leaderElection,
    webhookPort: webhookPortFrom(options),
  });
  const home = ['-n, --namespace <name>', 'where the operator runs', 'default'] as const;

  program
    .command('run')
    .description('run until SIGTERM or SIGINT')
    .action(() => operator.run(options));
  printing('crds', 'print the CRDs of the kinds that have schemas', () => operator.crds());
  printing('rbac', 'print a service account with the least rights', ({ namespace }) =>
    operator.rbac(installed(namespace)),
  ).option(...home);
  printing('webhooks', 'print the webhook configurations', ({ namespace, url, caFile, certificate }) =>
    operator.webhookConfigurations({
      ...installed(namespace),
      url,
      certificate,
      ca: caFile && readFileSync(caFile, 'utf8'),
    }),
  )
    .option(...home)
    .option('--url <url>', 'where the API server reaches the operator, in place of a Service')
    .option('--ca-file <path>', 'the authority that signed its certificate')
    .option('--certificate <name>', 'a Certificate of cert-manager, in place of --ca-file');
  await program.parseAsync(args.length > 0 ? args : ['run'], { from: 'user' });
}
