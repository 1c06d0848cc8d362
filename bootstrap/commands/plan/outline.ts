// Puts a plan in words, once for the terminal and for markdown. Titles are our own text. Items and lines are not.
import { groupBy } from '../../../actors/rules/plan/grouping.js';
import type { Cause, ChangedObject, Group, OwnedObject, Owner, Plan } from '../../../actors/rules/plan/report.js';
import type { Change } from '../../../actors/rules/update/compare.js';
import { keyOf } from '../../../protocols/kubernetes/object.js';
import { shorten } from '../../../protocols/runtime/text.js';

export interface Line {
  readonly sign: '+' | '-' | ' ';
  readonly text: string;
}

export interface Section {
  readonly title: string;
  /** Blocks of lines. */
  readonly blocks: readonly (readonly Line[])[];
}

const FEW = { items: 10, blocks: 20, diffs: 3, characters: 200 };
const ALL = { items: Infinity, blocks: Infinity, diffs: Infinity, characters: Infinity };

const plain = (text: string): Line => ({ sign: ' ', text });
const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? '' : 's'}`;
const total = (groups: readonly Group[]): number => groups.reduce((sum, { objects }) => sum + objects.length, 0);

function ownerOf({ claim, handle, pool }: Owner): string {
  if (claim) return `claim ${claim}`;
  return handle ? `handle ${handle}${pool ? ` of pool ${pool}` : ''}` : `pool ${pool}`;
}

const objectOf = (object: OwnedObject): string => `${object.kind} ${keyOf(object)} (${ownerOf(object)})`;

export function summaryOf(plan: Plan): string {
  if (!plan.changed) return 'No changes: the cluster is as the files say.';
  const ifAny = (amount: number, noun: string, what: string): string[] =>
    amount > 0 ? [`${count(amount, noun)} ${what}`] : [];
  // One handle can have several causes.
  const distinct = (owners: readonly Owner[]): number => new Set(owners.map(ownerOf)).size;
  const [handles, pools] = [plan.failing.filter(({ handle }) => handle), plan.failing.filter(({ handle }) => !handle)];
  const figures = [
    ...ifAny(distinct(handles), 'handle', 'would fail'),
    ...ifAny(distinct(pools), 'pool', 'would fail'),
    `${count(total(plan.patched), 'object')} to patch`,
    `${plan.created.length} to create`,
    `${plan.deleted.length} to delete`,
    `${count(plan.outdated.length, 'warm handle')} outdated`,
    `${count(plan.invalid.length, 'claim')} invalid`,
    ...ifAny(plan.leftBehind.length, 'object', 'left behind'),
    ...ifAny(total(plan.dropped), 'object', 'with dropped changes'),
    ...ifAny(distinct(plan.held), 'handle', 'held back'),
  ];
  return `Plan: ${figures.join(', ')}.`;
}

export function sectionsOf(plan: Plan, isWhole: boolean): Section[] {
  const most = isWhole ? ALL : FEW;
  const more = (left: number, what = ''): Line[] => (left > 0 ? [plain(`  and ${left} more${what}`)] : []);
  const listed = (texts: readonly string[], indent = ''): Line[] => [
    ...texts.slice(0, most.items).map((text) => plain(indent + text)),
    ...more(texts.length - most.items),
  ];
  const linesOf = ({ path, from, to }: Change): Line[] =>
    (
      [
        ['-', from],
        ['+', to],
      ] as const
    ).flatMap(([sign, value]) =>
      value === undefined ? [] : { sign, text: `    ${path}: ${shorten(JSON.stringify(value), most.characters)}` },
    );
  const diffOf = (objects: readonly ChangedObject[]): Line[] => [
    ...listed(objects.map(objectOf), '  '),
    ...objects[0]!.changes.flatMap(linesOf),
  ];
  const groupOf = ({ kind, paths, objects }: Group): Line[] => {
    const alike = [...groupBy(objects, ({ changes }) => JSON.stringify(changes)).values()];
    const what = shorten(paths.map(({ op, path }) => `${op} ${path}`).join(', '), most.characters);
    return [
      plain(`${objects.length} × ${kind}: ${what}`),
      ...alike.slice(0, most.diffs).flatMap(diffOf),
      ...more(alike.slice(most.diffs).flat().length, ', with other values'),
    ];
  };
  const byCause = (all: readonly (Owner & Cause)[]): Line[][] =>
    [...groupBy(all, ({ reason, message }) => `${reason}: ${message}`)].map(([cause, owners]) => [
      plain(cause),
      ...listed(owners.map(ownerOf), '  '),
    ]);
  const edits = plan.edits.map(({ kind, action, fields, ...address }) =>
    shorten(`${kind} ${keyOf(address)}: ${action === 'create' ? 'new' : fields.join(', ')}`, most.characters),
  );

  const all: [title: string, amount: number, blocks: Line[][]][] = [
    ['Edited', edits.length, [listed(edits)]],
    ['Claims that would become invalid', plan.invalid.length, byCause(plan.invalid)],
    ['Handles and pools that would fail', plan.failing.length, byCause(plan.failing)],
    ['Objects that would be deleted', plan.deleted.length, [listed(plan.deleted.map(objectOf))]],
    ['Objects that would be patched', total(plan.patched), plan.patched.map(groupOf)],
    ['Objects whose changes the filters would drop', total(plan.dropped), plan.dropped.map(groupOf)],
    ['Objects that would be created', plan.created.length, [listed(plan.created.map(objectOf))]],
    ['Objects that would be left behind', plan.leftBehind.length, [listed(plan.leftBehind.map(objectOf))]],
    ['Warm handles that would become outdated', plan.outdated.length, [listed(plan.outdated.map(ownerOf))]],
    ['Handles that would be held back', plan.held.length, byCause(plan.held)],
    ['Notes', plan.notes.length, [listed(plan.notes)]],
  ];
  return all
    .filter(([, amount]) => amount > 0)
    .map(([title, amount, blocks]) => ({
      title: `${title} (${amount})`,
      blocks: [...blocks.slice(0, most.blocks), more(blocks.length - most.blocks, ' groups')].filter((one) => one[0]),
    }));
}
