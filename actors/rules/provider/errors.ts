import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';

export type ProviderErrorReason =
  | 'EtaDisabled'
  | 'InvalidDefinition'
  | 'InvalidDuration'
  | 'InvalidProvider'
  | 'LinkCycle'
  | 'ProviderNotFound'
  | 'TemplateError'
  | 'TooManyEntries';

/**
 * A fault in configuration, which a retry cannot mend. The reason suits a condition, and the message may be shown
 * to a tenant: it quotes no var and no state.
 */
export class ProviderError extends Error {
  override readonly name = 'ProviderError';

  constructor(
    readonly reason: ProviderErrorReason,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** How a message opens: `ResourceProvider database, spec.override`. */
export function fieldOf(owner: KubernetesObject, field: string): string {
  return `${owner.kind} ${owner.metadata.name}, ${field}`;
}
