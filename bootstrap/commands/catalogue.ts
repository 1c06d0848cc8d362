import { Command } from 'commander';
import { didYouMean } from '../../actors/rules/lint/finding.js';
import {
  catalogueKind,
  type CatalogueEntry,
  type Offer,
  type PublishedParameter,
} from '../../protocols/api/catalogue.js';
import { isForbidden, isKindNotServed } from '../../protocols/kubernetes/errors.js';
import { openApi, withConnectionFlags, type ConnectionFlags, type OpenApi } from './connection.js';
import { line, paragraph, screenOf, sections, styled, table, type Screen } from './layout.js';
import { printJson, withOutputFlag, type OutputFlags } from './output.js';

type Listed = Offer & { name: string };

const HELP = `
A provider is listed once it has spec.catalogue. You need no right to read providers.

Examples:
  poolkeeper catalogue
  poolkeeper catalogue sandbox -o json

Exit codes: 0 done, 2 could not run.`;

export function command(): Command {
  const catalogue = new Command('catalogue')
    .description('show what can be claimed, with its parameters and how many are warm')
    .argument('[provider]', 'only this one');
  return withConnectionFlags(withOutputFlag(catalogue))
    .addHelpText('after', HELP)
    .action(async (name: string | undefined, flags: ConnectionFlags & OutputFlags) => {
      const open = await openApi(flags);
      const all = await read(open).finally(() => open.api.close());
      const entries = all.filter((entry) => name === undefined || entry.name === name);
      if (name !== undefined && entries.length === 0) {
        const names = all.map((entry) => entry.name);
        throw new Error(`the catalogue has no entry named ${name}${didYouMean(name, names)}`);
      }
      if (flags.output === 'json') return printJson({ entries });
      const screen = screenOf();
      const lines =
        entries.length > 0
          ? sections(...entries.map((entry) => describe(screen, entry)))
          : paragraph(
              screen,
              'The catalogue is empty. An administrator lists a provider by giving it spec.catalogue.',
              0,
            );
      process.stdout.write(`${lines.join('\n')}\n`);
    });
}

async function read({ api, names }: OpenApi): Promise<Listed[]> {
  try {
    const entries = await api.list<CatalogueEntry>(catalogueKind(names));
    return entries.map(({ metadata, spec }) => ({ name: metadata.name, ...spec }));
  } catch (cause) {
    if (isKindNotServed(cause))
      throw new Error(
        `this cluster has no CatalogueEntry in ${names.domain}; are the CRDs up to date, and is --domain right?`,
        { cause },
      );
    if (isForbidden(cause))
      throw new Error("you may not list catalogueentries; the chart's rbac.catalogueReaders says who may", { cause });
    throw cause;
  }
}

function describe(screen: Screen, { name, title, description, parameters, lifespan, availability }: Listed): string[] {
  const { warm, building, waiting, paused, needsApproval, restricted } = availability;
  const list = (...parts: (string | false | 0 | undefined)[]): string => parts.filter(Boolean).join(', ');
  const supply = list(
    `${warm} warm`,
    building && `${building} building`,
    waiting && `${waiting} waiting`,
    paused && 'paused',
    needsApproval && 'needs approval',
    restricted && 'access rules apply',
  );
  const limits = list(
    lifespan.default && `${lifespan.default} by default`,
    lifespan.maximum && `${lifespan.maximum} at most`,
    lifespan.relativeMaximum && `at most ${lifespan.relativeMaximum} from now`,
  );
  const rows: [string, string][] = [
    ['Available', supply],
    ...(limits ? [['Lifespan', limits] as [string, string]] : []),
    ...parameters.map((parameter): [string, string] => [`-p ${parameter.name}`, list(...factsOf(parameter))]),
  ];
  return [
    line(screen, styled('bold', name), title === name ? '' : `  ${title}`),
    ...(description?.trim().split('\n') ?? []).flatMap((text) => paragraph(screen, text)),
    ...table(screen, rows),
  ];
}

function factsOf({ required, allowUpdate, default: value, schema = {} }: PublishedParameter): (string | undefined)[] {
  const text = (one: unknown): string => (typeof one === 'string' && one !== '' ? one : JSON.stringify(one));
  const when = (fact: unknown, words: string): string | undefined => (fact === undefined ? undefined : words);
  return [
    Array.isArray(schema.enum) ? schema.enum.map(text).join(' | ') : text(schema.type ?? 'any value'),
    when(schema.minimum, `from ${text(schema.minimum)}`),
    when(schema.maximum, `up to ${text(schema.maximum)}`),
    when(required, 'required'),
    when(value, `default ${text(value)}`),
    when(allowUpdate, 'can be changed later'),
    when(schema.description, text(schema.description)),
  ];
}
