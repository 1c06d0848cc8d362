// The outputs that a claim would get from its objects as they are just after their creation.
import { MASK } from '../../../actors/rules/explain/masking.js';
import {
  hasOutputs,
  OUTPUT_FIELDS,
  outputRenderer,
  readsMissingField,
} from '../../../actors/rules/provider/outputs.js';
import type { Claim, Handle } from '../../../protocols/api/resources.js';
import { faultIn, type RenderedEntry, type Surroundings } from './entries.js';
import { stateOf } from './states.js';

/** A note for each output. It throws if one could never be rendered. */
export function outputNotes(
  { context, others }: Surroundings,
  claim: Claim,
  handle: Handle,
  entries: readonly RenderedEntry[],
): string[] {
  const provider = claim.spec.provider && context.provider(claim.spec.provider.name);
  if (!hasOutputs(provider) || entries.some(({ error }) => error)) return [];
  const states = entries.map(({ object }) => (object ? stateOf(object, others, context.now) : null));
  const render = outputRenderer(context, provider, { claim, handle, states });
  return OUTPUT_FIELDS.flatMap((field) =>
    Object.keys(provider.spec[field] ?? {}).map((name) => {
      try {
        const value = render(field, name);
        return `Output ${name}: ${field === 'outputs' ? value : MASK}`;
      } catch (error) {
        if (!readsMissingField(error)) throw error;
        return `Output ${name} needs a field that only a cluster can fill in, if it is spelt right: ${faultIn(error)}`;
      }
    }),
  );
}
