// The object that an entry of a running handle should have.
import { attempt } from '../problems.js';
import type { Context } from '../provider/context.js';
import { buildDefinition, type Definition, type DefinitionInput } from '../provider/definition.js';
import { isSecret, withStoredDraws } from '../update/secrets.js';
import { regenerated } from './entries.js';

/**
 * The entry's definition, except that a Secret which Poolboy may have made keeps its random values (P52). Poolboy drew
 * them without a seed, so the definition has others, and the update would change a password.
 */
export function wantedObject(context: Context, input: DefinitionInput): Definition {
  const definition = buildDefinition(context, input);
  const state = input.states[input.index];
  if (!state || !isSecret(definition) || !('diffBase' in (input.handle.status ?? {}))) return definition;
  const other = { ...context, seed: 'another', onRandom: undefined, onString: undefined };
  const redrawn = attempt([], () =>
    buildDefinition(other, { ...input, handle: regenerated(other, input.handle, input.claim).handle }),
  );
  return redrawn ? withStoredDraws(definition, redrawn, state) : definition;
}
