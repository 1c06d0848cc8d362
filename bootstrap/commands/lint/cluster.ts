// Checks a live installation, whichever operator runs it. It stores nothing.
import { warning, type Finding } from '../../../actors/rules/lint/finding.js';
import { linterOf, type Subject } from '../../../actors/rules/lint/index.js';
import { contextOf } from '../../../actors/rules/provider/objects.js';
import type { Names } from '../../../protocols/api/names.js';
import { isObject } from '../../../protocols/json/value.js';
import type { Handle, Provider } from '../../../protocols/api/resources.js';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { isForbidden, isKindNotServed } from '../../../protocols/kubernetes/errors.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { systemClock } from '../../../protocols/runtime/clock.js';
import { commonest, inNamespace } from '../reading.js';
import { dryRun } from './dry-run.js';
import { reportOf, withSilenced, type LintOptions, type Located, type Report } from './report.js';

export interface ClusterOptions extends LintOptions {
  names: Names;
  /** If not, the operator's namespace is taken to be the one with the most providers, pools and handles. */
  isNamespaceGiven: boolean;
  /** What the installed CRDs drop. */
  dropped?: string;
  /** Is told what could not be checked. */
  note?(text: string): void;
}

export async function lintCluster(
  api: Pick<KubernetesApi, 'list' | 'create'>,
  options: ClusterOptions,
): Promise<Report> {
  const { names } = options;
  const list = async (kind: Subject['kind']): Promise<Subject[]> => {
    try {
      return (await api.list(names.kinds[kind])).map((object) => ({
        kind,
        object: { ...object, ...names.kinds[kind] },
      }));
    } catch (error) {
      if (kind === 'claimSet' && (isKindNotServed(error) || isForbidden(error))) return [];
      if (!isKindNotServed(error)) throw error;
      throw new Error(`this cluster has no ${names.kinds[kind].kind} in ${names.domain}; is --domain right?`, {
        cause: error,
      });
    }
  };
  const all = (await Promise.all((['provider', 'pool', 'handle', 'claim', 'claimSet'] as const).map(list))).flat();

  const isTenants = (kind: Subject['kind']): boolean => kind === 'claim' || kind === 'claimSet';
  const placed = all.filter(({ kind }) => !isTenants(kind)).map(({ object }) => object.metadata.namespace);
  const namespace = options.isNamespaceGiven ? names.namespace : commonest(placed);
  if (placed.length > 0 && !placed.includes(namespace)) {
    throw new Error(
      `there is no provider, pool or handle in ${namespace}; is the operator's namespace ${commonest(placed)}?`,
    );
  }
  const counts = ({ kind, object }: Subject) => isTenants(kind) || object.metadata.namespace === namespace;
  const isMove = all.some(hasMetPoolboy);
  const lint = linterOf(all.filter(counts), { ...options, isMove });
  const elsewhere = warning(
    isMove ? 'ChangesOnMove' : 'Unused',
    '/metadata/namespace',
    `${isMove ? 'will be' : 'is'} ignored: only those in ${namespace} count`,
  );

  const counted = (kind: Subject['kind']): KubernetesObject[] =>
    all.flatMap((one) => (one.kind === kind && counts(one) ? one.object : []));
  const providers = new Map((counted('provider') as Provider[]).map((one) => [one.metadata.name, one]));
  const settings = { now: systemClock.now(), etaEnabled: options.etaEnabled === true };
  const context = contextOf({ ...settings, names: inNamespace(names, namespace ?? names.namespace) }, providers);
  const tried = await dryRun(api, context, [...providers.values()], counted('handle') as Handle[]);
  if (tried.forbidden.length > 0)
    options.note?.(`a dry run needs the right to create, so these kinds were not tried: ${tried.forbidden.join(', ')}`);
  const warnings = ({ object }: Subject): Finding[] => tried.findings.get(object) ?? [];

  const checked = all.filter(({ kind, object }) => kind === 'provider' || !names.isIgnored(object));
  const findings = checked.flatMap((subject) =>
    (counts(subject) ? [...lint(subject), ...warnings(subject)] : [elsewhere]).map((finding) =>
      locate(subject.object, withSilenced(subject.object, finding)),
    ),
  );
  if (options.dropped) findings.push({ severity: 'warning', reason: 'FieldsDropped', message: options.dropped });
  return reportOf(findings, checked.length, 0, options.ignore);
}

/** Poolboy's framework keeps its records in the status of every claim, handle and pool that it has seen (O23). */
function hasMetPoolboy({ object: { status } }: Subject): boolean {
  if (!isObject(status)) return false;
  // The record of an approval is poolkeeper's own.
  return 'diffBase' in status || (isObject(status.kopf) && !('approvalRequest' in status.kopf));
}

function locate(
  { kind, metadata: { name, namespace } }: KubernetesObject,
  { lineInText, ...finding }: Finding,
): Located {
  return { kind, namespace, name, ...finding };
}
