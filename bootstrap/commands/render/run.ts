import { contextOf } from '../../../actors/rules/provider/objects.js';
import { Document, visit } from 'yaml';
import { Requesters } from '../../../actors/replica/requesters.js';
import { error } from '../../../actors/rules/lint/finding.js';
import type { Names } from '../../../protocols/api/names.js';
import type { State } from '../../../protocols/api/resources.js';
import { instantOf } from '../../../protocols/api/time.js';
import { canonical } from '../../../protocols/json/value.js';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import type { ObjectReference } from '../../../protocols/kubernetes/object.js';
import { systemClock } from '../../../protocols/runtime/clock.js';
import { switchFrom } from '../../env.js';
import type { Manifest, ReadResult } from '../../manifests/manifest.js';
import { readManifests } from '../../manifests/read.js';
import { namesOf, type ConnectionFlags } from '../connection.js';
import { locate } from '../lint/files.js';
import { formatFinding, type Located } from '../lint/report.js';
import { painter, printable, printJson, withEscapes, type Paint } from '../output.js';
import { renderClaim, type Rendered } from './claim.js';
import type { Surroundings } from './entries.js';
import { inputsOf, type InputOptions } from './inputs.js';
import { renderPool } from './pool.js';
import { findObject } from './states.js';

export interface RenderFlags extends Pick<ConnectionFlags, 'operatorNamespace' | 'domain'> {
  readonly output: 'yaml' | 'json';
  readonly namespace: string;
  readonly now?: string;
  readonly pools?: boolean;
  readonly eta?: boolean;
}

/** Gives the exit code. Standard output holds nothing but the objects, so that it can be piped. */
export async function run(files: string[], flags: RenderFlags): Promise<number> {
  const now = flags.now === undefined ? systemClock.now() : instantOf(flags.now);
  if (now === undefined) throw new Error(`--now must be a time such as 2031-04-09T17:05:00Z, not "${flags.now}"`);
  const { rendered, faults } = await renderFiles(await readManifests(files), {
    names: namesOf(flags),
    isOperatorNamespaceGiven: Boolean(flags.operatorNamespace || process.env.OPERATOR_NAMESPACE),
    namespace: flags.namespace,
    now,
    pools: flags.pools,
    etaEnabled: flags.eta === true,
    strictTenancy: switchFrom(process.env, 'STRICT_TENANCY'),
  });
  if (rendered.length + faults.length === 0)
    throw new Error('there is no ResourceClaim in these files to render, and no ResourcePool');

  if (flags.output === 'json') printList(rendered);
  else process.stdout.write(yamlOf(rendered, painter()));
  for (const fault of faults) process.stderr.write(`${formatFinding(fault, painter(process.stderr))}\n`);
  return faults.some(({ severity }) => severity === 'error') ? 1 : 0;
}

export async function renderFiles(
  read: ReadResult,
  options: InputOptions & { readonly etaEnabled: boolean; readonly strictTenancy?: boolean },
): Promise<{ rendered: Rendered[]; faults: Located[] }> {
  const { claims, pools, providers, others, faults } = inputsOf(read, options);
  const { now, etaEnabled, strictTenancy } = options;
  const requesters = requestersAmong(others);
  const surroundings = (names: Names): Surroundings => ({
    context: contextOf({ names, now, etaEnabled, strictTenancy }, providers),
    everyProvider: () => [...providers.values()],
    others,
  });
  const rendered: Rendered[] = [];
  const add = (manifest: Manifest, one: Rendered): void => {
    rendered.push(one);
    for (const { error: message } of [one, ...one.entries]) {
      if (message) faults.push(locate(manifest, error('NotRendered', '', message)));
    }
  };
  for (const { claim, names, manifest } of claims) {
    const requester = await requesters.of(claim.metadata.namespace!);
    add(manifest, renderClaim(claim, { ...surroundings(names), requester }));
  }
  for (const { pool, names, manifest } of pools) add(manifest, renderPool(pool, surroundings(names)));
  return { rendered, faults };
}

/** Looks for the Namespace, the User and its Identities in the files. */
function requestersAmong(objects: readonly State[]): Requesters {
  const get = (reference: ObjectReference): Promise<State | undefined> =>
    Promise.resolve(findObject(objects, reference));
  return new Requesters({ get } as KubernetesApi, systemClock, Infinity);
}

/** JSON has no comments, so the notes go to standard error. */
function printList(all: readonly Rendered[]): void {
  const items = all.flatMap(({ entries }) => entries.flatMap(({ object }) => object ?? []));
  printJson(JSON.parse(canonical({ apiVersion: 'v1', kind: 'List', items })));
  for (const { subject, notes, entries } of all) {
    const texts = [...notes, ...entries.flatMap(({ name, notes }) => notes.map((note) => `entry ${name}: ${note}`))];
    for (const note of texts) process.stderr.write(`note: ${printable(`${subject}: ${note}`)}\n`);
  }
}

/** One document for each object, under comments that say whose it is and what it waits for. */
export function yamlOf(all: readonly Rendered[], paint: Paint): string {
  const comment = (style: 'dim' | 'yellow', text: string): string => `${paint(style, `# ${printable(text)}`)}\n`;
  const documents = all.flatMap(({ subject, notes, entries }) =>
    entries
      .filter(({ object, error }) => object || !error)
      .map((entry, index) =>
        [
          comment('dim', `${subject}, entry ${entry.name}, by ResourceProvider ${entry.provider}`),
          ...[...(index === 0 ? notes : []), ...entry.notes].map((note) => comment('yellow', note)),
          entry.object ? stringify(entry.object) : '',
        ].join(''),
      ),
  );
  return documents.join('---\n');
}

/** As kubectl writes and reads it: keys in order, and `yes` or `010` in quotes. */
function stringify(object: object): string {
  const document = new Document(object, { compat: 'yaml-1.1', sortMapEntries: true, aliasDuplicateObjects: false });
  visit(document, {
    Scalar: (_, node) => {
      if (typeof node.value === 'string' && withEscapes(node.value) !== node.value) node.type = 'QUOTE_DOUBLE';
    },
  });
  return withEscapes(document.toString({ lineWidth: 0 }));
}
