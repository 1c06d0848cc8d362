import type { Provider } from '../../../protocols/api/resources.js';
import { escapeSegment } from '../../../protocols/json/pointer.js';
import { DRAWS_RANDOM, faultyOutputNames, hasOutputs, OUTPUT_FIELDS, READS_SECRET } from '../provider/outputs.js';
import { error, warning, type Finding } from './finding.js';
import { sourcesIn } from './sources.js';

export function* checkOutputs(provider: Provider): Iterable<Finding> {
  const { spec } = provider;
  for (const { field, name, fault } of faultyOutputNames(provider))
    yield error('InvalidProvider', `/spec/${field}/${escapeSegment(name)}`, fault);
  for (const key of OUTPUT_FIELDS) {
    for (const { field, text } of sourcesIn(spec[key], `/spec/${key}`)) {
      if (/\|\s*strgen\b/.test(text)) yield error('InvalidProvider', field, DRAWS_RANDOM);
      if (key === 'outputs' && readsSecret(provider, text)) yield error('InvalidProvider', field, READS_SECRET);
    }
  }
  if (spec.linkOnly && hasOutputs(provider)) {
    const field = spec.outputs ? '/spec/outputs' : '/spec/secretOutputs';
    yield warning('Unused', field, 'only the provider that a claim names gives outputs, and this one is linkOnly');
  }
}

/** Of a provider of one Secret. `checkObjects` finds the same in `spec.objects`, and rendering finds every other way. */
function readsSecret({ spec }: Provider, text: string): boolean {
  const isSecret = spec.override?.kind === 'Secret' && !spec.linkedResourceProviders?.length;
  return isSecret && /\.state\.data\b/.test(text);
}
