import type { Context } from '../../../../actors/rules/provider/context.js';
import { Names } from '../../../../protocols/api/names.js';

export const names = new Names('poolboy');
export const DOMAIN = names.domain;
export const NOW = Date.parse('2031-04-09T09:00:00Z');

/** Every fixture is frozen, so a function that changed an input would throw. */
export function frozen<T>(value: T): T {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

function object(kind, name, namespace, spec, { metadata, ...rest }: any = {}): any {
  const stored = {
    name,
    namespace,
    uid: `uid-${name}`,
    resourceVersion: '1',
    creationTimestamp: '2031-04-09T08:00:00Z',
  };
  return frozen({ ...names.kinds[kind], metadata: { ...stored, ...metadata }, spec, ...rest });
}

export const provider = (name, spec, rest?) => object('provider', name, 'poolboy', spec, rest);
export const claim = (spec = {}, rest?) => object('claim', 'mine', 'team', spec, rest);
export const handle = (spec = {}, rest?) => object('handle', 'guid-x7k2p', 'poolboy', spec, rest);
export const pool = (spec) => object('pool', 'warm', 'poolboy', spec);
export const entry = (providerName, rest = {}) => ({ provider: names.reference('provider', providerName), ...rest });
export const state = ({ metadata, ...rest }: any = {}): any =>
  frozen({ apiVersion: 'v1', kind: 'Thing', metadata: { name: 'thing', uid: 'uid-thing', ...metadata }, ...rest });

export function contextOf(providers: any[] = [], rest: Partial<Context> = {}): Context {
  const find = (name) => providers.find(({ metadata }) => metadata.name === name);
  return { names, provider: find, now: NOW, etaEnabled: false, ...rest };
}

export function failureOf(run: () => unknown): { reason: string; message: string } {
  try {
    run();
  } catch (error: any) {
    if (error.name !== 'ProviderError') throw error;
    return { reason: error.reason, message: error.message };
  }
  throw new Error('expected a ProviderError');
}
