// What the `access` rules of providers and pools give a namespace (C45 to C47).
import type { AccessRule, Handle, Pool, Provider } from '../../../protocols/api/resources.js';
import { areMet, faultOf, requirementsOf, type Labels } from '../label-selector.js';
import { Problem } from '../problems.js';
import { lifespanMs } from '../provider/lifespan.js';

/** A provider or a pool whose rules count for a claim. */
export type Guard = Provider | Pool;

export interface ClaimLimit {
  /** As `ResourceProvider sandbox`. */
  readonly subject: string;
  readonly maxClaims: number;
}

/** The rules that apply, taken together. */
export interface Terms {
  readonly limits: readonly ClaimLimit[];
  readonly maxLifespan?: string;
}

export const NO_TERMS: Terms = { limits: [] };

export const providerSubject = (name: string): string => `ResourceProvider ${name}`;
export const poolSubject = (name: string): string => `ResourcePool ${name}`;
export const isPoolSubject = (subject: string): boolean => subject.startsWith(poolSubject(''));
const subjectOf = ({ kind, metadata }: Guard): string => `${kind} ${metadata.name}`;

/** What a bound handle counts against. */
export function subjectsOf({ spec: { provider, resources = [], resourcePool } }: Handle): string[] {
  const providers = [...(provider ? [provider] : []), ...resources.map((entry) => entry.provider)];
  return [
    ...providers.map(({ name }) => providerSubject(name)),
    ...(resourcePool ? [poolSubject(resourcePool.name)] : []),
  ];
}

/** Those that have rules. A `linkOnly` provider is reached only through others, whose rules then decide. */
export function guardsAmong(candidates: readonly (Guard | undefined)[]): Guard[] {
  return [...new Set(candidates)].filter(
    (one): one is Guard => one?.spec.access !== undefined && !('linkOnly' in one.spec && one.spec.linkOnly),
  );
}

/** What is wrong with a rule, by the name of its field. */
export function faultsOf({ namespaceSelector, maxLifespan }: AccessRule): [field: string, message: string][] {
  const blank = Object.entries(namespaceSelector?.matchLabels ?? {}).find(([, value]) => value === null);
  if (blank) return [['namespaceSelector', `the label "${blank[0]}" has no value`]];
  const faults = {
    namespaceSelector: namespaceSelector ? faultOf(requirementsOf(namespaceSelector)) : 'is required',
    maxLifespan: maxLifespan !== undefined && !lifespanMs(maxLifespan) && 'must be a duration above zero, such as 4h',
  };
  return Object.entries(faults).flatMap(([field, message]) => (message ? [[field, message]] : []));
}

/** The first rule that selects the namespace. A malformed one refuses, since the next may give more than it meant to. */
export function ruleFor(guard: Guard, namespace: string, labels: Labels | undefined): AccessRule | Problem {
  for (const [index, rule] of (guard.spec.access ?? []).entries()) {
    const [fault] = faultsOf(rule);
    if (fault?.[0] !== 'namespaceSelector' && !areMet(requirementsOf(rule.namespaceSelector), labels)) continue;
    if (!fault) return rule;
    return new Problem('AccessDenied', `${subjectOf(guard)}, spec.access[${index}].${fault.join(': ')}`);
  }
  return new Problem('AccessDenied', `No access rule of ${subjectOf(guard)} selects the namespace ${namespace}`);
}

/** The names of those that refuse the namespace. */
export function poolsClosedTo(pools: readonly Pool[], namespace: string, labels: Labels | undefined): string[] {
  return pools
    .filter((pool) => pool.spec.access && ruleFor(pool, namespace, labels) instanceof Problem)
    .map(({ metadata }) => metadata.name);
}

/**
 * Throws the first refusal. `listed` names the provider of each entry that the claim lists. A claim counts once however
 * many entries it has, so repeating a provider would multiply its `maxClaims`.
 */
export function termsOf(
  guards: readonly Guard[],
  namespace: string,
  labels: Labels | undefined,
  listed: readonly string[] = [],
): Terms {
  const limits: ClaimLimit[] = [];
  const lifespans: string[] = [];
  for (const guard of guards) {
    const rule = ruleFor(guard, namespace, labels);
    if (rule instanceof Problem) throw rule;
    if (rule.maxClaims !== undefined) {
      const subject = subjectOf(guard);
      if (listed.filter((name) => providerSubject(name) === subject).length > 1) throw listedTwice(subject, namespace);
      limits.push({ subject, maxClaims: rule.maxClaims });
    }
    if (rule.maxLifespan !== undefined) lifespans.push(rule.maxLifespan);
  }
  return { limits, maxLifespan: lifespans.sort((a, b) => lifespanMs(a)! - lifespanMs(b)!)[0] };
}

function listedTwice(subject: string, namespace: string): Problem {
  const cause = `${subject} has maxClaims for the namespace ${namespace}, so spec.resources may list it only once`;
  return new Problem('AccessDenied', `${cause}. Make a claim for each`);
}

/** It gives no count, so that claims that wait are not written to whenever another comes or goes. */
export class LimitReached extends Problem {
  /** @param limits room under any one of them would do */
  constructor(
    readonly limits: readonly ClaimLimit[],
    readonly namespace: string,
  ) {
    super('LimitReached', [...new Set(limits.map((limit) => describeLimit(limit, namespace)))].join(', and '));
  }
}

function describeLimit({ subject, maxClaims }: ClaimLimit, namespace: string): string {
  const claims = maxClaims === 1 ? '1 claim' : `${maxClaims} claims`;
  return `${subject} allows the namespace ${namespace} ${claims} at once`;
}
