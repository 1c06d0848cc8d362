import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import type { TemplateError } from '../../../protocols/templates/index.js';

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

/** The failure of a template that is behind that error, if one is. */
export const templateErrorOf = (error: unknown): TemplateError | undefined =>
  error instanceof ProviderError && error.reason === 'TemplateError' ? (error.cause as TemplateError) : undefined;

/** How a message opens: `ResourceProvider database, spec.override`. */
export function fieldOf(owner: KubernetesObject, field: string): string {
  return `${owner.kind} ${owner.metadata.name}, ${field}`;
}
