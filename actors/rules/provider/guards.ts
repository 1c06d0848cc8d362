// The fields with which a provider keeps tenants from getting more than it offers.
import type { Provider } from '../../../protocols/api/resources.js';
import type { Context } from './context.js';

export const requiresApproval = ({ spec }: Provider): boolean => Boolean(spec.approval?.required);

/** Not every claim may have what it builds. */
export const isGuarded = (provider: Provider): boolean =>
  requiresApproval(provider) || provider.spec.access !== undefined;

export const limitsLifespan = ({ spec: { lifespan } }: Provider): boolean =>
  Boolean(lifespan?.maximum || lifespan?.relativeMaximum);

/** Whether it takes over an object that it did not make (P41). A provider that is missing may have forbidden that. */
export function adopts({ strictTenancy }: Pick<Context, 'strictTenancy'>, provider: Provider | undefined): boolean {
  return provider !== undefined && (provider.spec.adoption ?? (strictTenancy ? 'Never' : 'Always')) === 'Always';
}
