// What the functions in this folder are given. They do no I/O and change no input, though a result may share
// parts with an input. Whatever is derived from a provider is cached on that object, so providers are never edited.
import type { Names } from '../../../protocols/api/names.js';
import type { Claim, Handle, Provider } from '../../../protocols/api/resources.js';
import { ProviderError } from './errors.js';

export interface Context {
  names: Names;
  provider(name: string): Provider | undefined;
  /** Milliseconds since the epoch. */
  now: number;
  etaEnabled: boolean;
  /** Providers are closed unless they say otherwise. */
  strictTenancy?: boolean;
  /** Makes random values repeatable; without it they are drawn afresh. */
  seed?: string;
  /** A template drew a random value. */
  onRandom?(): void;
  /** A template's result may depend on the time. */
  onClock?(): void;
  /** One string was rendered. */
  onString?(seconds: number, ok: boolean): void;
}

/** The objects that a template is evaluated for. */
export interface Subjects {
  claim?: Claim;
  handle?: Handle;
}

export function requireProvider(context: Pick<Context, 'provider'>, name: string): Provider {
  const provider = context.provider(name);
  if (!provider) throw new ProviderError('ProviderNotFound', `ResourceProvider (${name}) not found`);
  return provider;
}

/** The provider and all that it links to, however indirectly. */
export function providersReached(context: Pick<Context, 'provider'>, start: Provider): Provider[] {
  const reached = new Set([start]);
  for (const { spec } of reached)
    for (const { name } of spec.linkedResourceProviders ?? []) reached.add(context.provider(name) ?? start);
  return [...reached];
}

/** The provider of a handle's entry. */
export function providerOfEntry(context: Context, handle: Handle, index: number): Provider {
  const entry = handle.spec.resources?.[index];
  if (!entry)
    throw new ProviderError('InvalidDefinition', `ResourceHandle ${handle.metadata.name} has no entry ${index}`);
  return requireProvider(context, entry.provider.name);
}

/** Remembers what `derive` gives for as long as the object lives. */
export function cached<K extends object, V>(derive: (key: K) => V): (key: K) => V {
  const results = new WeakMap<K, V>();
  return (key) => {
    if (!results.has(key)) results.set(key, derive(key));
    return results.get(key) as V;
  };
}
