import { Command, InvalidArgumentError } from 'commander';
import { openApi, withConnectionFlags, type ConnectionFlags } from './connection.js';
import { locateOperator, requireKind } from './reading.js';

interface ConsoleFlags extends ConnectionFlags {
  readonly namespace?: string;
  readonly port: number;
}

/** The same each time, so that bookmarks keep working. */
const DEFAULT_PORT = 7665;

const HELP = `
The page can do exactly what your kubeconfig can. It is served to this machine only, and the address holds a token
that is new each time. Anyone on this machine who learns that address can act as you, until you press Ctrl-C.

Examples:
  poolkeeper console
  poolkeeper console -n team-a --port 0

Exit codes: 0 stopped by you, 2 could not run.`;

export function command(): Command {
  const one = new Command('console')
    .description('serve a page for claiming environments, watching pools and approving claims')
    .option('-n, --namespace <name>', 'only the claims in this namespace (default: all that you may list)')
    .option('--port <port>', 'the port on 127.0.0.1; 0 takes any free one', portOf, DEFAULT_PORT);
  return withConnectionFlags(one).addHelpText('after', HELP).action(run);
}

function portOf(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Give a number from 0 to 65535.');
  return Number(text);
}

async function run(flags: ConsoleFlags): Promise<void> {
  const [open, { Client }, { checkName }, { View }, { serveConsole }] = await Promise.all([
    openApi(flags),
    import('../client/index.js'),
    import('../client/drafts.js'),
    import('../console/view.js'),
    import('../console/server.js'),
  ]);
  const { api, runtime } = open;
  const namespace = checkName('namespace', flags.namespace || open.namespace, 63);
  await requireKind(open, 'claim');
  const client = new Client({ api, runtime, namespace, names: await locateOperator(open), onClose: () => api.close() });
  const view = await View.open(client, flags.namespace);
  const served = await serveConsole(client, view, flags.port).catch((cause: NodeJS.ErrnoException) => {
    if (cause.code !== 'EADDRINUSE') throw cause;
    throw new Error(`port ${flags.port} is in use, perhaps by another console; --port 0 takes a free one`, { cause });
  });
  process.stdout.write(`The console is at ${served.address}\nPress Ctrl-C to stop it. Your claims stay as they are.\n`);
  await new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve));
  served.close();
  client.close();
}
