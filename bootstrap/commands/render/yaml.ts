import { Document, visit } from 'yaml';
import { printable, withEscapes, type Paint } from '../output.js';
import type { RenderedClaim } from './claim.js';

/** One document for each object, under comments that say whose it is and what it waits for. */
export function yamlOf(claims: readonly RenderedClaim[], paint: Paint): string {
  const comment = (style: 'dim' | 'yellow', text: string): string => `${paint(style, `# ${printable(text)}`)}\n`;
  const documents = claims.flatMap(({ claim, notes, entries }) =>
    entries
      .filter(({ object, error }) => object || !error)
      .map((entry, index) =>
        [
          comment('dim', `ResourceClaim ${claim}, entry ${entry.name}, by ResourceProvider ${entry.provider}`),
          ...[...(index === 0 ? notes : []), ...entry.notes].map((note) => comment('yellow', note)),
          entry.object ? stringify(entry.object) : '',
        ].join(''),
      ),
  );
  return documents.join('---\n');
}

/** As kubectl writes and reads it: keys in order, and `yes` or `010` in quotes. */
function stringify(object: object): string {
  const document = new Document(object, { compat: 'yaml-1.1', sortMapEntries: true, aliasDuplicateObjects: false });
  visit(document, {
    Scalar: (_, node) => {
      if (typeof node.value === 'string' && withEscapes(node.value) !== node.value) node.type = 'QUOTE_DOUBLE';
    },
  });
  return withEscapes(document.toString({ lineWidth: 0 }));
}
