import { Command } from 'commander';
import { didYouMean } from '../../actors/rules/lint/finding.js';
import type { Pool, Provider } from '../../protocols/api/resources.js';
import { nameOf, referenceTo } from '../../protocols/kubernetes/object.js';
import { openApi, withConnectionFlags, type ConnectionFlags } from './connection.js';
import { listIfAllowed, locateOperator, requireKind } from './reading.js';
const KINDS = ['pool', 'provider'] as const;

const HELP = `
A paused pool neither builds nor deletes handles. A paused provider also stops updates and expiry, for everything
that uses it. Warm handles still bind, and a claim that is deleted still takes its objects with it.

Examples:
  poolkeeper pause pool/sandboxes
  poolkeeper pause provider database cache
  poolkeeper resume providers --all

Exit codes: 0 done, 2 could not run.`;

export const command = (): Command => commandTo('pause');

export function commandTo(verb: 'pause' | 'resume'): Command {
  const one = new Command(verb)
    .description(verb === 'pause' ? 'stop the work on pools or providers' : 'let paused pools or providers go on')
    .argument('<names...>', 'pool/NAME or provider/NAME; or the kind and then names')
    .option('--all', 'every pool or provider, after the kind');
  return withConnectionFlags(one)
    .addHelpText('after', HELP)
    .action(async (words: string[], flags: ConnectionFlags & { all?: boolean }) => {
      const open = await openApi(flags);
      try {
        const names = await locateOperator(open);
        await requireKind(open, 'pool');
        const lists = await Promise.all(
          KINDS.map((kind) =>
            listIfAllowed<Pool | Provider>(open.api, names.kinds[kind], { namespace: names.namespace }),
          ),
        );
        if (!lists.some(Boolean))
          throw new Error(`you may list neither the pools nor the providers in ${names.namespace}`);
        for (const object of targetsOf(
          words,
          flags.all,
          lists.flatMap((list) => list ?? []),
          names.namespace,
        )) {
          const paused = verb === 'pause';
          const stored = await open.api.patch<Pool | Provider>(referenceTo(object), {
            spec: { paused: paused || null },
          });
          if (paused && !stored.spec.paused)
            throw new Error(
              `${object.kind} ${object.metadata.name} is not paused: its CRD has no spec.paused. Apply poolkeeper's own CRDs`,
            );
          process.stdout.write(`${object.kind} ${object.metadata.name} ${verb}d\n`);
        }
      } finally {
        open.api.close();
      }
    });
}

/** Takes the spellings that kubectl does. */
function kindOf(word: string): string | undefined {
  const kind = /^(?:resource|pk)?(pool|provider)s?(?:\..+)?$/i.exec(word)?.[1]?.toLowerCase();
  return kind && (kind === 'pool' ? 'ResourcePool' : 'ResourceProvider');
}

/** Every name is resolved before anything is changed. */
function targetsOf<T extends Pool | Provider>(
  words: string[],
  all: boolean | undefined,
  known: T[],
  namespace: string,
): T[] {
  const common = words.length > 1 || all ? kindOf(words[0]!) : undefined;
  if (all && (!common || words.length > 1)) throw new Error('--all goes with "pools" or "providers", and no name');
  if (all) {
    const every = known.filter(({ kind }) => kind === common);
    if (every.length === 0) throw new Error(`there is no ${common} in ${namespace}; is --operator-namespace right?`);
    return every;
  }
  return words.slice(common ? 1 : 0).map((word) => {
    const { name, namespace: prefix } = nameOf(word);
    const kind = prefix === undefined ? common : kindOf(prefix);
    if (prefix !== undefined && !kind) throw new Error(`"${prefix}" is neither pool nor provider`);
    const candidates = known.filter((one) => !kind || one.kind === kind);
    const [found, other] = candidates.filter(({ metadata }) => metadata.name === name);
    if (other) throw new Error(`both a pool and a provider are named ${name}; say pool/${name} or provider/${name}`);
    const advice = didYouMean(
      name,
      candidates.map(({ metadata }) => metadata.name),
    );
    if (!found) throw new Error(`there is no ${kind ?? 'pool or provider'} named ${name} in ${namespace}${advice}`);
    return found;
  });
}
