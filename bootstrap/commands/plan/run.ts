import type { Plan } from '../../../actors/rules/plan/report.js';
import type { Names } from '../../../protocols/api/names.js';
import { switchFrom } from '../../env.js';
import { readManifests } from '../../manifests/read.js';
import { namesOf, openApi, type ConnectionFlags } from '../connection.js';
import { screenOf } from '../layout.js';
import { formatFinding } from '../lint/report.js';
import { painter, printJson } from '../output.js';
import { commonest, inNamespace, providerNamespaces, requireKind, type Reader } from '../reading.js';
import { compare, type PlanOptions } from './compare.js';
import { sortFiles, type Files } from './files.js';
import { markdownOf, textOf } from './text.js';

export interface PlanFlags extends ConnectionFlags {
  readonly filename: string[];
  readonly output: 'text' | 'json' | 'markdown';
  readonly namespace?: string;
  readonly all?: boolean;
  readonly eta?: boolean;
  readonly strictTenancy?: boolean;
}

const PROGRESS_EVERY_MS = 1000;

/** Gives the exit code. */
export async function run(flags: PlanFlags): Promise<number> {
  const files = sortFiles(await readManifests(flags.filename), namesOf(flags).domain);
  for (const fault of files.faults) process.stderr.write(`${formatFinding(fault, painter(process.stderr))}\n`);
  // A plan for part of the files would pass for a plan for all of them.
  if (files.faults.some(({ severity }) => severity === 'error'))
    throw new Error('the files have errors, so no plan was made');
  if (files.given.length === 0) throw new Error('there is no provider, pool or claim in these files');

  const plan = await planFor(files, flags);
  if (flags.eta === undefined && [...plan.failing, ...plan.invalid].some(({ reason }) => reason === 'EtaDisabled'))
    throw new Error('the edit reaches eta templates: add --eta to run them here, or --no-eta if the operator does not');
  const isWhole = flags.all === true;
  if (flags.output === 'json') printJson(plan);
  else process.stdout.write(flags.output === 'text' ? textOf(plan, screenOf(), isWhole) : markdownOf(plan, isWhole));
  return plan.changed ? 1 : 0;
}

/** The files may name the wrong namespace, so they count only where no live provider can be seen. */
export async function operatorOf(reader: Reader, { given }: Files): Promise<Names> {
  const { names, isOperatorNamespaceGiven } = reader;
  if (isOperatorNamespaceGiven) return names;
  const placed = given.find(({ kind, metadata }) => kind !== 'claim' && metadata.namespace)?.metadata.namespace;
  return inNamespace(names, commonest(await providerNamespaces(reader)) ?? placed ?? names.namespace);
}

async function planFor(files: Files, flags: PlanFlags): Promise<Plan> {
  const opened = await openApi(flags);
  const { api, runtime } = opened;
  let last = { step: '', at: 0 };
  const progress: PlanOptions['progress'] = (step, done, total) => {
    const at = runtime.clock.monotonic();
    if (step === last.step && at - last.at < PROGRESS_EVERY_MS) return;
    last = { step, at };
    process.stderr.write(total === undefined ? `${step}\n` : `${step}: ${done} of ${total}\n`);
  };
  try {
    await requireKind(opened, 'provider');
    return await compare(api, files, {
      names: await operatorOf(opened, files),
      namespace: flags.namespace ?? opened.namespace,
      now: runtime.clock.now(),
      etaEnabled: flags.eta === true,
      strictTenancy: flags.strictTenancy ?? switchFrom(process.env, 'STRICT_TENANCY'),
      progress,
    });
  } finally {
    api.close();
  }
}
