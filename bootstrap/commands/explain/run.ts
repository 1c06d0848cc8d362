import { explanationOf } from '../../../actors/rules/explain/explanation.js';
import { openApi, type ConnectionFlags } from '../connection.js';
import { screenOf } from '../layout.js';
import { printJson, type OutputFlags } from '../output.js';
import { readFacts } from './facts.js';
import { explanationText } from './text.js';

export interface ExplainFlags extends ConnectionFlags, OutputFlags {
  readonly namespace?: string;
  readonly eta?: boolean;
}

/** `NAME`, `NAMESPACE/NAME`, or what `kubectl get -o name` prints. */
const CLAIM = /^(?:(?:resourceclaims?(?:\.[-a-z0-9.]+)?|pkclaims?)\/|([-a-z0-9]+)\/)?([a-z0-9][-a-z0-9.]*)$/;

/** Gives the exit code. */
export async function run(argument: string, flags: ExplainFlags): Promise<number> {
  const [, prefix, name] = CLAIM.exec(argument.trim()) ?? [];
  if (!name) throw new Error(`"${argument}" is not the name of a claim; give NAME or NAMESPACE/NAME`);
  if (prefix && flags.namespace && prefix !== flags.namespace)
    throw new Error(`${argument} and -n ${flags.namespace} name different namespaces`);

  const open = await openApi(flags);
  try {
    const facts = await readFacts(open, prefix || flags.namespace || open.namespace, name);
    const now = open.runtime.clock.now();
    const explanation = explanationOf(facts, now, flags.eta);
    if (flags.output === 'json') printJson(explanation);
    else process.stdout.write(`${explanationText(screenOf(), explanation, now).join('\n')}\n`);
    return explanation.state === 'failing' ? 1 : 0;
  } finally {
    open.api.close();
  }
}
