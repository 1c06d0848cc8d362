// By default kopf keeps each handler's progress in an annotation of its own, `<prefix>/<id of the handler>`.
// A controller that is pointed at kopf's records reads these, and removes them once their cause is finished (R19).

/** A change handler, as far as kopf's name for it goes. */
export interface Identified {
  readonly id: string;
  readonly field?: readonly string[];
}

const MAX_NAME_LENGTH = 63;
/** What is left of a longer id, before a dash and a hash of it. */
const KEPT_LENGTH = 56;

/** The id that a record under that name of kopf's belongs to. kopf adds the path to the id of a field handler. */
export function idBehind(name: string, handlers: readonly Identified[]): string {
  const known = handlers.flatMap(({ id, field }) =>
    [...(field ? [`${id}/${field.join('.')}`] : []), id].map((text) => ({
      id,
      as: text.replaceAll('/', '.').replace(/[<>]/g, '_'),
    })),
  );
  const own = known.find(
    ({ as }) => as === name || (as.length > MAX_NAME_LENGTH && name.startsWith(as.slice(0, KEPT_LENGTH))),
  );
  const parent = known.find(({ as }) => name.startsWith(`${as}.`));
  return own?.id ?? (parent ? `${parent.id}/${name.slice(parent.as.length + 1)}` : name);
}

/** Undefined unless the controller's records are where kopf kept them: another operator's progress is not ours. */
export function kopfPrefixOf(
  ownPrefix: string,
  diffBase: readonly string[],
  progress: readonly string[],
): string | undefined {
  const prefix = diffBase[0] === 'metadata' ? diffBase[2]!.split('/')[0] : ownPrefix;
  if (prefix !== ownPrefix) return `${prefix}/`;
  return progress[0] === 'status' && progress[1] === 'kopf' ? 'kopf.zalando.org/' : undefined;
}
