// Static checks, shared by `poolkeeper lint` and the providers' own conditions.
import type { ClaimSet } from '../../../protocols/api/claim-set.js';
import type { KindName } from '../../../protocols/api/names.js';
import type { Claim, Handle, Pool, Provider, ProviderChoice } from '../../../protocols/api/resources.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { maskedMessage } from '../explain/masking.js';
import { contextOf } from '../provider/objects.js';
import { lintClaimSet } from './claim-set.js';
import { lintClaim } from './claim.js';
import type { Environment, Finding } from './finding.js';
import { checkOpenings } from './openings.js';
import { lintPool } from './pool.js';
import { lintProvider } from './provider.js';
import { lintHandle } from './shared.js';

export { lintClaim, lintHandle, lintPool, lintProvider, type Finding };

export interface Subject {
  readonly kind: KindName;
  readonly object: KubernetesObject;
}

export type Settings = Pick<Environment, 'etaEnabled' | 'strictTenancy' | 'isPartial' | 'isMove'>;

/** Gives the function that checks any one of the subjects in the light of the others. */
export function linterOf(subjects: readonly Subject[], settings: Settings): (subject: Subject) => Finding[] {
  const all = <T extends KubernetesObject>(...kinds: KindName[]) =>
    subjects.filter(({ kind }) => kinds.includes(kind)).map(({ object }) => object as T);
  const providers = new Map(all<Provider>('provider').map((provider) => [provider.metadata.name, provider]));
  const holders = all<Pool | Handle>('pool', 'handle');

  const vars = new Set(holders.flatMap(({ spec }) => Object.keys(spec.vars ?? {})));
  const values = new Map<string, Set<string>>();
  const choices: ProviderChoice[] = [
    ...holders.flatMap(({ spec }) => spec.provider ?? []),
    ...[...providers.values()].flatMap(({ spec }) => spec.linkedResourceProviders ?? []),
  ];
  for (const { name, parameterValues = {} } of choices) {
    values.set(name, new Set([...(values.get(name) ?? []), ...Object.keys(parameterValues)]));
  }

  const linkers = new Map<string, Provider[]>();
  for (const provider of providers.values()) {
    for (const { name } of provider.spec.linkedResourceProviders ?? [])
      if (!linkers.get(name)?.push(provider)) linkers.set(name, [provider]);
  }

  const environment: Environment = {
    ...contextOf(settings, providers),
    pools: all<Pool>('pool'),
    linkersOf: (name) => linkers.get(name) ?? [],
    suppliedTo: (name) => ({ vars, values: values.get(name) ?? [] }),
  };
  const lint = ({ kind, object }: Subject): Finding[] => {
    if (kind === 'provider')
      return [...lintProvider(object as Provider, environment), ...checkOpenings(object as Provider, environment)];
    if (kind === 'pool') return lintPool(object as Pool, environment);
    if (kind === 'claimSet') return [...lintClaimSet(object as ClaimSet, all<Pool>('pool'), environment)];
    if (kind === 'handle') return lintHandle(object as Handle, environment);
    return kind === 'claim' ? lintClaim(object as Claim, environment) : [];
  };
  // A refusal quotes the value, which may be a password.
  return (subject) =>
    lint(subject).map((finding) =>
      finding.reason === 'InvalidParameter' && subject.kind !== 'provider'
        ? { ...finding, message: maskedMessage(finding.message, (subject.object as Claim | Pool | Handle).spec) }
        : finding,
    );
}
