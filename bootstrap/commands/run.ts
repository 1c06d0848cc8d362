import { Command } from 'commander';
import { tuneEngine } from '../engine.js';
import { createLogger, logOptionsFrom } from '../logger.js';
import { targetOf, withTargetFlags, type TargetFlags } from './connection.js';

const HELP = `
Settings come from the environment; docs/configuration.md lists them all.
  OPERATOR_NAMESPACE   the namespace of the providers, pools and handles (required outside a pod)
  NATS_URL             shares the work with other replicas; without it, run only one, or:
  LEADER_ELECTION=true one replica works, and the others stand by

Example:
  $ OPERATOR_NAMESPACE=poolboy poolkeeper run --context staging`;

export function command(): Command {
  return withTargetFlags(new Command('run'))
    .description('run the operator')
    .addHelpText('after', HELP)
    .action(async (flags: TargetFlags) => {
      tuneEngine();
      const log = createLogger(logOptionsFrom(process.env));
      const [{ startOperator }, { exitOnSignals }] = await Promise.all([
        import('../operator.js'),
        import('../process.js'),
      ]);
      let stop = (): Promise<void> => Promise.resolve();
      exitOnSignals(log, () => stop());
      const operator = await startOperator(process.env, log, targetOf(flags));
      stop = operator.stop;
      await operator.ready;
    });
}
