// A CRD drops the fields that it does not know, without a word. For these fields that leaves a catalogue open which
// its author believes closed, so the operator and `lint --cluster` both say so.
import type { Names } from '../protocols/api/names.js';
import { valueAt } from '../protocols/json/pointer.js';
import type { KubernetesClient } from '../protocols/kubernetes/client.js';

const GUARDS = { provider: ['access', 'linkOnly', 'adoption', 'requireParameters'], pool: ['access'] } as const;

export type SchemaReader = Pick<KubernetesClient, 'resolve' | 'schemaOf'>;

/** What the installed CRDs would drop, as a sentence. Undefined if they drop nothing, or the server does not say. */
export async function droppedGuards(api: SchemaReader, { kinds }: Names): Promise<string | undefined> {
  const arePoolboys = !(await api.resolve(kinds.provider)).subresources.includes('status');
  const dropped: string[] = [];
  for (const kind of ['provider', 'pool'] as const) {
    const schema = arePoolboys ? undefined : await api.schemaOf(kinds[kind]);
    const known = schema && valueAt(schema, '/properties/spec/properties');
    const fields: string[] = GUARDS[kind].filter((field) => arePoolboys || (known && !valueAt(known, `/${field}`)));
    // Without its objects a provider takes any template. On Poolboy's CRDs every provider is open already.
    if (kind === 'provider' && known && !valueAt(known, '/objects')) fields.push('objects');
    if (fields.length > 0) dropped.push(`${fields.join(', ')} from a ${kinds[kind].kind}`);
  }
  if (dropped.length === 0) return undefined;
  return `The installed CRDs are ${arePoolboys ? "Poolboy's" : "an earlier release's"}. They drop ${dropped.join(', and ')}, and so leave open whatever those fields would close. Apply deploy/crds.`;
}
