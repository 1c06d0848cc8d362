// The JSON Patch from a stored object towards its definition, as far as it is permitted (P38, P51, P53).
import type { PatchOperation } from '../../../protocols/json/diff.js';
import { escapeSegment } from '../../../protocols/json/pointer.js';
import { isObject, own, type Json, type JsonObject } from '../../../protocols/json/value.js';
import { identityOf, pairItems } from './lists.js';

export interface Change {
  readonly op: 'add' | 'remove' | 'replace';
  /** As filters see it: an item of a list has its index in the definition, and those that it lacks come after. */
  readonly path: string;
  readonly from?: Json;
  readonly to?: Json;
}

export interface Judge {
  permits(change: Change): boolean;
  /** Whether the API server would put that field back. An item of a list is named by its key, not by its index. */
  isDefaulted(field: string): boolean;
}

export interface Comparison {
  readonly operations: PatchOperation[];
  /** What the operations change. */
  readonly changes: Change[];
  /** The differences that are not permitted. */
  readonly dropped: Change[];
}

interface Place {
  readonly field: string;
  /** In the stored object, once the operations so far are applied. */
  readonly pointer: string;
  readonly path: string;
  /** Stands for the path of an item that the definition lacks, which shifts as others come and go. */
  readonly identity?: string;
  /** Something above it may be removed, and so may it. */
  readonly isRemovable?: boolean;
}

const under = (place: Place, key: string | number, stored = key): Place => ({
  field: String(key),
  pointer: `${place.pointer}/${escapeSegment(String(stored))}`,
  path: `${place.path}/${escapeSegment(String(key))}`,
  isRemovable: place.isRemovable,
});

export function compare(stored: JsonObject, wanted: JsonObject, judge: Judge): Comparison {
  const result: Comparison = { operations: [], changes: [], dropped: [] };

  function make(change: Change, { pointer }: Place): true {
    const { op, to } = change;
    result.operations.push(op === 'remove' ? { op, path: pointer } : { op, path: pointer, value: to! });
    result.changes.push(change);
    return true;
  }

  function drop(change: Change): false {
    result.dropped.push(change);
    return false;
  }

  const offer = (change: Change, place: Place): boolean => (judge.permits(change) ? make(change, place) : drop(change));

  function remove(from: Json, place: Place): boolean {
    const change = { op: 'remove', path: place.path, from } as const;
    if (!place.isRemovable && !judge.permits(change)) return drop(change);
    if (!judge.isDefaulted(place.identity ?? place.path)) return make(change, place);
    // The server's default may be an empty map, such as a container's `resources`. What is in it can still go.
    if (!place.identity && typeof from === 'object' && from !== null)
      visit(from, Array.isArray(from) ? [] : {}, { ...place, isRemovable: true });
    return false;
  }

  function visit(from: Json | undefined, to: Json | undefined, place: Place): void {
    if (from === to) return;
    if (to === undefined) remove(from!, place);
    else if (from === undefined) offer({ op: 'add', path: place.path, to }, place);
    else if (Array.isArray(from) && Array.isArray(to)) visitList(from, to, place);
    else if (isObject(from) && isObject(to)) {
      for (const key of new Set([...Object.keys(from), ...Object.keys(to)]))
        if (own(from, key) !== own(to, key)) visit(own(from, key), own(to, key), under(place, key));
    } else offer({ op: 'replace', path: place.path, from, to }, place);
  }

  /** An item that is out of order is taken out and put in again, where both are permitted. */
  function inOrder(pairs: (number | undefined)[], place: Place): (number | undefined)[] {
    let last = -1;
    return pairs.map((partner, index) => {
      if (partner === undefined) return undefined;
      if (partner > last) return (last = partner);
      const { path } = under(place, index);
      return judge.permits({ op: 'remove', path }) && judge.permits({ op: 'add', path }) ? undefined : partner;
    });
  }

  function visitList(from: Json[], to: Json[], place: Place): void {
    const byKey = pairItems(place.field, from, to);
    const pairs = byKey ? inOrder(byKey, place) : to.map((_, index) => (index < from.length ? index : undefined));
    for (const [index, partner] of pairs.entries())
      if (partner !== undefined) visit(from[partner], to[index], under(place, index, partner));

    // For each item that is in the list by now, its index in the definition.
    const items: (number | undefined)[] = from.map(() => undefined);
    for (const [index, partner] of (byKey ?? pairs).entries()) if (partner !== undefined) items[partner] = index;
    let surplus = to.length + items.filter((index) => index === undefined).length;
    for (let position = from.length - 1; position >= 0; position--) {
      const [item, index] = [from[position]!, items[position]];
      if (index !== undefined && pairs[index] !== undefined) continue;
      const at = under(place, index ?? --surplus, position);
      const isGone =
        index === undefined
          ? remove(item, { ...at, identity: `${place.path}/${identityOf(place.field, item)}` })
          : make({ op: 'remove', path: at.path, from: item }, at);
      if (isGone) items.splice(position, 1);
    }

    // A new item follows the one before it in the definition.
    const first = items.findIndex((index) => index !== undefined);
    let position = first < 0 ? items.length : first;
    for (const [index, item] of to.entries()) {
      if (pairs[index] !== undefined) {
        position = items[position] === index ? position + 1 : items.indexOf(index) + 1;
        continue;
      }
      const at = under(place, index, position);
      const change = { op: 'add', path: at.path, to: item } as const;
      // Without keys, the items after one that was dropped have no index to go to.
      if (!byKey && position !== index) drop(change);
      else if (offer(change, at)) items.splice(position++, 0, index);
    }
  }

  visit(stored, wanted, { field: '', pointer: '', path: '' });
  return result;
}
