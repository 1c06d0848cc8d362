// What to do about each reason that a claim's conditions can give.
import type { Names } from '../../../protocols/api/names.js';
import type { Claim } from '../../../protocols/api/resources.js';
import { own } from '../../../protocols/json/value.js';
import { closest } from '../lint/finding.js';

const FOR_ADMINISTRATOR = 'An administrator has to mend the provider; `poolkeeper lint --cluster` shows where.';
const FOR_CLUSTER = 'An administrator has to mend this in the cluster. The operator keeps trying.';

export function adviceOn(
  reason: string,
  names: Names,
  { metadata, spec }: Claim,
  providers: readonly string[],
): string | undefined {
  const named = spec.provider ? [spec.provider] : (spec.resources ?? []).flatMap(({ provider }) => provider ?? []);
  const missing = named.find(({ name }) => !providers.includes(name));
  const guess = missing && closest(missing.name, providers);
  const claim = `resourceclaims.${names.domain} ${metadata.name} -n ${metadata.namespace}`;
  const approval = JSON.stringify({ status: { approval: { state: 'approved' } } });
  return own(
    {
      ApprovalPending: `To approve it: kubectl patch ${claim} --subresource=status --type=merge -p '${approval}'`,
      ApprovalRejected: 'Delete the claim, or ask for the decision to be changed.',
      NotStarted: 'It starts by itself. To start it sooner, change spec.lifespan.start.',
      WaitingForHandle: 'It takes the first matching handle that a pool makes. Older claims go first.',
      WaitingForPool:
        "It gets a handle, in its turn, when another claim gives one up or the pool's maxTotal is raised.",
      PoolMismatch: `Ask for what the pool builds, or remove the annotation ${names.keys.poolName}.`,
      InvalidParameters: 'Correct spec.provider.parameterValues.',
      InvalidTemplate: 'Correct the template in spec.resources.',
      InvalidSpec: "Correct the claim's spec.",
      ProviderNotFound: `${guess ? `Did you mean ${guess}?` : 'Check the name.'} The claim goes on by itself once its provider exists.`,
      AmbiguousProvider: 'Name the provider in that entry of spec.resources.',
      Ignored: `To hand it back to the operator: kubectl label ${claim} ${names.keys.ignore}-`,
      NotSeen: `Check that the operator runs, with OPERATOR_DOMAIN=${names.domain}.`,
      ReplicaUnreachable: '`poolkeeper status --nats-url URL` shows which replicas can be heard.',
      Unhealthy: "The object's own status, in the claim's status.resources, should say what failed.",
      TemplateError: FOR_ADMINISTRATOR,
      InvalidDefinition: FOR_ADMINISTRATOR,
      InvalidDuration: FOR_ADMINISTRATOR,
      InvalidProvider: FOR_ADMINISTRATOR,
      LinkCycle: FOR_ADMINISTRATOR,
      Forbidden: FOR_CLUSTER,
      KindNotServed: FOR_CLUSTER,
      NamespaceNotFound: FOR_CLUSTER,
    },
    reason,
  );
}
