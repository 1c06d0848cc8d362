import type { Provider } from '../../protocols/api/resources.js';
import { fieldOf, ProviderError } from './errors.js';
import { pathPattern, type Pattern } from './patterns.js';

/** Compiles one of a provider's path patterns, naming the field if it is malformed. */
export function compilePath(provider: Provider, field: string, source: string): Pattern {
  try {
    return pathPattern(source);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const message = `${fieldOf(provider, field)}: not a regular expression: ${error.message}`;
    throw new ProviderError('InvalidProvider', message, { cause: error });
  }
}
