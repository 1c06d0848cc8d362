// The configurations that send an operator's admission handlers their requests.
import { normalise } from '../../../protocols/json/value.js';
import { operationsOf, pathOf, validatesScale, type Webhook } from '../admission.js';
import { expressionsOf } from '../object/filters.js';
import { groupAndVersionOf } from '../object/kinds.js';
import type { Manifest } from './crd.js';
import { resourceOf } from './rbac.js';

/** How the API server finds the operator, and why it trusts it. */
export interface WebhookAddress {
  /** Such as `https://127.0.0.1:9443`. Without it, requests go through a Service. */
  readonly url?: string;
  /** The certificate, in PEM, of the authority that signed the operator's. */
  readonly ca?: string;
  /** In place of `ca`: the name of a Certificate of cert-manager, in the operator's namespace. */
  readonly certificate?: string;
}

export function webhookManifests(
  name: string,
  home: string,
  webhooks: readonly Webhook[],
  {
    url,
    ca,
    certificate,
    port,
    served,
  }: WebhookAddress & { readonly port: number; readonly served?: readonly string[] },
): Manifest[] {
  if (webhooks.length === 0) return [];
  if (name.split('.').length < 2)
    throw new RangeError(`An operator with webhooks needs a dot in its name, not ${name}`);
  if (url !== undefined && !url.startsWith('https://'))
    throw new RangeError(`A webhook's URL must start with https://, not ${url}`);
  if (ca !== undefined && (!ca.includes('BEGIN CERTIFICATE') || ca.includes('PRIVATE KEY')))
    throw new RangeError('The certificate authority must be a certificate in PEM, without its key');
  const service = { name: name.replaceAll('.', '-'), namespace: home };
  const entryOf = (webhook: Webhook, isScale = false): object => {
    const { selector, failurePolicy = 'Fail', timeoutSeconds = 10, hasSideEffects } = webhook.options;
    const [{ group, version }, path] = [groupAndVersionOf(webhook.kind), pathOf(webhook)];
    const address = url ? { url: url.replace(/\/$/, '') + path } : { service: { ...service, path } };
    return {
      name: `${isScale ? 'scale.' : ''}${webhook.id}.${name}`,
      ...{ admissionReviewVersions: ['v1'], failurePolicy, timeoutSeconds },
      sideEffects: hasSideEffects ? 'NoneOnDryRun' : 'None',
      clientConfig: { ...address, caBundle: ca && Buffer.from(ca).toString('base64') },
      rules: [
        {
          apiGroups: [group],
          apiVersions: [version],
          resources: [resourceOf(webhook.kind).plural + (isScale ? '/scale' : '')],
          operations: isScale ? ['UPDATE'] : operationsOf(webhook),
        },
      ],
      // A Scale has no labels, so the operator applies the selector itself.
      objectSelector: selector && !isScale ? { matchExpressions: expressionsOf(selector) } : undefined,
      namespaceSelector: served && { matchExpressions: expressionsOf({ 'kubernetes.io/metadata.name': served }) },
    };
  };
  const annotations = certificate ? { 'cert-manager.io/inject-ca-from': `${home}/${certificate}` } : undefined;
  const configurations = (['mutate', 'validate'] as const)
    .map((type) => ({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: type === 'mutate' ? 'MutatingWebhookConfiguration' : 'ValidatingWebhookConfiguration',
      metadata: { name, annotations },
      webhooks: webhooks
        .filter((webhook) => webhook.type === type)
        .flatMap((webhook) => [entryOf(webhook), ...(validatesScale(webhook) ? [entryOf(webhook, true)] : [])]),
    }))
    .filter((configuration) => configuration.webhooks.length > 0);
  const spec = { selector: { 'app.kubernetes.io/name': name }, ports: [{ port: 443, targetPort: port }] };
  return normalise([
    ...(url ? [] : [{ apiVersion: 'v1', kind: 'Service', metadata: service, spec }]),
    ...configurations,
  ]);
}
