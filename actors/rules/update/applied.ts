// What is sent, and when, for a provider with `updatePolicy: Apply` (P54 to P56). The server works out what to remove
// from its record of who set each field.
import { createHash } from 'node:crypto';
import type { Names } from '../../../protocols/api/names.js';
import type { State } from '../../../protocols/api/resources.js';
import type { PatchOperation } from '../../../protocols/json/diff.js';
import { escapeSegment } from '../../../protocols/json/pointer.js';
import { canonical } from '../../../protocols/json/value.js';
import { USER_AGENT, type FieldManager } from '../../../protocols/kubernetes/managed-fields.js';
import type { Definition } from '../provider/definition.js';
import { merge } from '../provider/merge.js';
import { without } from '../provider/state.js';
import { compare, type Change } from './compare.js';
import { ANNOTATIONS, isNeverPatched } from './permissions.js';
import { asStored } from './secrets.js';

/** Under these names the server has recorded what we, or Poolboy, wrote without applying. */
const FORMER_MANAGERS = [USER_AGENT, 'OpenAPI-Generator', 'before-first-apply'];

/**
 * The body to apply. Its annotation holds a hash of the rest, since no comparison with the stored object could show
 * that a field has left the definition.
 */
export function appliedBody({ keys }: Names, definition: Definition): Definition {
  const isSent = (field: string): boolean =>
    ['name', 'namespace'].includes(field) || !isNeverPatched(`/metadata/${field}`);
  const metadata = Object.fromEntries(Object.entries(definition.metadata).filter(([field]) => isSent(field)));
  const body = { ...asStored(definition), metadata } as Definition;
  const hash = createHash('sha256').update(canonical(body)).digest('base64url').slice(0, 16);
  return merge(body, { metadata: { annotations: { [keys.applied]: hash } } }) as Definition;
}

/** Where the object lacks what the body says. If there is no such place, there is nothing to apply. */
export function unapplied(state: State, body: Definition): Change[] {
  const { changes } = compare(state, body, { permits: ({ op }) => op !== 'remove', isDefaulted: () => false });
  return changes.filter(({ op, to }) => op !== 'add' || !isEmpty(to));
}

/** The server leaves out most empty values. */
const isEmpty = (value: unknown): boolean => value === null || canonical(value) === '{}' || canonical(value) === '[]';

export function wasApplied({ keys }: Names, state: State): boolean {
  return state.metadata.annotations?.[keys.applied] !== undefined;
}

/**
 * The two writes that bring an object under server-side apply. Our earlier writes own its fields too, and would keep
 * any of them from ever being removed, so their record goes. The hash comes last, so that a crash repeats both.
 */
export function takeover(
  { keys }: Names,
  body: Definition,
): { first: Definition; second(managers: readonly FieldManager[]): PatchOperation[] } {
  const hash = body.metadata.annotations![keys.applied]!;
  return {
    first: without(body, ['metadata', 'annotations', keys.applied]) as Definition,
    second: (managers) => [
      ...managers
        .flatMap(({ manager, operation, subresource }, index): PatchOperation[] =>
          operation === 'Update' && !subresource && FORMER_MANAGERS.includes(manager)
            ? [{ op: 'remove', path: `/metadata/managedFields/${index}` }]
            : [],
        )
        .reverse(),
      { op: 'add', path: `${ANNOTATIONS}/${escapeSegment(keys.applied)}`, value: hash },
    ],
  };
}
