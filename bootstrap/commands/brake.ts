import { Command } from 'commander';
import { heldOf } from '../../actors/rules/brake.js';
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { absentIfNotServed, isConflict, isNotFound } from '../../protocols/kubernetes/errors.js';
import { nameOf, referenceTo } from '../../protocols/kubernetes/object.js';
import { count } from '../../protocols/runtime/text.js';
import { confirm } from './confirm.js';
import { openApi, withConnectionFlags, type ConnectionFlags } from './connection.js';
import { paragraph, screenOf, table } from './layout.js';
import { printJson, withOutputFlag, type OutputFlags } from './output.js';
import { listIfAllowed, locateOperator, requireKind } from './reading.js';
interface BrakeFlags extends ConnectionFlags, OutputFlags {
  readonly namespace?: string;
  readonly yes?: boolean;
}

const HELP = `
When several claims lose their handles at once, or handles their claims, the operator deletes none of them. If a
restore is under way, wait for it: each pair that comes back together goes on by itself.

Examples:
  poolkeeper brake list
  poolkeeper brake release -n team-a

Exit codes: 0 nothing is held any more, 1 something is, 2 could not run.`;

export function command(): Command {
  const brake = new Command('brake')
    .description('list or release what is held back from deletion')
    .addHelpText('after', HELP);
  const withFlags = (one: Command): Command =>
    withConnectionFlags(
      one.option('-n, --namespace <name>', 'only what belongs to claims in this namespace (default: all)'),
    );
  withOutputFlag(withFlags(brake.command('list')))
    .description('list the claims and handles that are held')
    .action((flags: BrakeFlags) => run(flags, false));
  withFlags(brake.command('release'))
    .description('let them go, with their objects, after listing them and asking')
    .option('-y, --yes', 'do not ask')
    .action((flags: BrakeFlags) => run(flags, true));
  return brake;
}

async function run(flags: BrakeFlags, releases: boolean): Promise<void> {
  const open = await openApi(flags);
  const { api } = open;
  try {
    const names = await locateOperator(open);
    // One of the two CRDs may be the very thing that is missing.
    const [claims, handles] = await Promise.all([
      api.list<Claim>(names.kinds.claim, { namespace: flags.namespace }).catch(absentIfNotServed),
      api.list<Handle>(names.kinds.handle, { namespace: names.namespace }).catch(absentIfNotServed),
    ]);
    if (!claims && !handles) await requireKind(open, 'claim');
    // An all-clear for a mistyped namespace would be believed.
    const scope = { namespace: names.namespace };
    if (handles?.length === 0 && (await listIfAllowed(api, names.kinds.provider, scope))?.length === 0)
      throw new Error(`there is no provider or handle in ${names.namespace}; is --operator-namespace right?`);
    const held = [...(claims ?? []), ...(handles ?? [])].flatMap((object) => {
      const summary = heldOf(names, object);
      return summary && (!flags.namespace || nameOf(summary.claim).namespace === flags.namespace)
        ? { object, summary }
        : [];
    });
    process.exitCode = held.length > 0 ? 1 : 0;
    if (flags.output === 'json') return printJson({ held: held.map(({ summary }) => summary) });
    const screen = screenOf();
    const rows = held.map(({ summary }): [string, string, string] => [
      summary.claim,
      summary.missing,
      summary.onRelease,
    ]);
    print(
      held.length > 0
        ? table(screen, [['CLAIM', 'MISSING', 'ON RELEASE'], ...rows])
        : paragraph(screen, `The brake holds nothing${flags.namespace ? ` of claims in ${flags.namespace}` : ''}.`, 0),
    );
    if (!releases || held.length === 0) return;
    if (!flags.yes && !(await confirm(`Release ${count(held.length, 'environment')}? This cannot be undone.`)))
      return print(['Nothing was released. To release without being asked, add --yes.']);

    // The version guards against one that has got its other half back since it was listed.
    let released = 0;
    for (const { object } of held) {
      const metadata = {
        resourceVersion: object.metadata.resourceVersion,
        annotations: { [names.keys.brake]: 'released' },
      };
      await api.patch(referenceTo(object), { metadata }).then(
        () => released++,
        (error: unknown) => (isConflict(error) || isNotFound(error) ? undefined : Promise.reject(error as Error)),
      );
    }
    const changed =
      released < held.length ? ` ${held.length - released} had changed meanwhile, and were left as they are.` : '';
    print([`Released ${released}.${changed}`]);
    process.exitCode = changed ? 1 : 0;
  } finally {
    api.close();
  }
}

const print = (lines: readonly string[]): void => void process.stdout.write(`${lines.join('\n')}\n`);
