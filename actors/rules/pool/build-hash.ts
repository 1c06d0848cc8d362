// A build hash records how an object was defined, as a short hash for each field and no value. Beside a newer definition
// it tells which fields were added, replaced or removed, and so whether the update filters let the object follow.
import { createHash } from 'node:crypto';
import type { PatchOperation } from '../../../protocols/json/diff.js';
import { escapeSegment } from '../../../protocols/json/pointer.js';
import type { Json } from '../../../protocols/json/value.js';

type Permissions = (operation: PatchOperation) => boolean;

interface Field {
  readonly path: string;
  /** A hash of the path, then one of the value; for a list or a map, of its type. */
  readonly token: string;
  readonly parent?: Field;
}

const [PATH_LENGTH, TOKEN_LENGTH] = [4, 10];
/** A larger definition gets one hash of all that cannot be updated, so that a build hash stays under 3 KB. */
const MAX_FIELDS = 300;
const WHOLE = '#';

export function hashOf(text: string, length: number): string {
  return createHash('sha256').update(text).digest('base64url').slice(0, length);
}

export class Shape {
  /** The tokens of fields that cannot be removed, a dot, and those of the rest. */
  readonly hash: string;
  readonly #fields: Field[] = [];
  readonly #permits: Permissions;
  #whole?: string;

  constructor(definition: Json, permits: Permissions) {
    this.#permits = permits;
    const visit = (value: Json, path: string, parent?: Field): void => {
      const isLeaf = typeof value !== 'object' || value === null;
      const text = isLeaf ? JSON.stringify(value) : Array.isArray(value) ? '[' : '{';
      const field = { path, parent, token: hashOf(path, PATH_LENGTH) + hashOf(text, TOKEN_LENGTH - PATH_LENGTH) };
      this.#fields.push(field);
      if (isLeaf) return;
      for (const [key, item] of Object.entries(value)) visit(item, `${path}/${escapeSegment(key)}`, field);
    };
    visit(definition, '');
    const tokens = (removable: boolean): string =>
      joined(this.#fields.filter((field) => this.#allowsAbove(field, 'remove') === removable));
    this.hash = this.#fields.length > MAX_FIELDS ? this.#wholeHash() : `${tokens(false)}.${tokens(true)}`;
  }

  /** Whether an object that was made with that build hash can be updated to this shape. */
  isReachableFrom(hash: string): boolean {
    if (hash === this.hash) return true;
    if (hash.startsWith(WHOLE)) return hash === this.#wholeHash();
    const [fixed = [], removable = []] = hash.split('.').map(tokensIn);
    const tokens = new Set([...fixed, ...removable]);
    const [before, after] = [new Set([...tokens].map(pathOf)), new Set(this.#fields.map(({ token }) => pathOf(token)))];
    if (!fixed.every((token) => after.has(pathOf(token)))) return false;
    // A patch adds or replaces the topmost field that differs, along with all below it.
    const isNew = (field: Field | undefined): boolean =>
      field !== undefined && (!tokens.has(field.token) || isNew(field.parent));
    return this.#fields
      .filter((field) => isNew(field) && !isNew(field.parent))
      .every(({ path, token }) => this.#permits({ op: before.has(pathOf(token)) ? 'replace' : 'add', path, value: 0 }));
  }

  #wholeHash(): string {
    const fixed = (): Field[] => this.#fields.filter((field) => !this.#allowsAbove(field, 'replace'));
    return (this.#whole ??= WHOLE + hashOf(joined(fixed()), TOKEN_LENGTH));
  }

  #allowsAbove({ path, parent }: Field, op: 'remove' | 'replace'): boolean {
    return parent !== undefined && (this.#permits({ op, path, value: 0 }) || this.#allowsAbove(parent, op));
  }
}

const joined = (fields: readonly Field[]): string =>
  fields
    .map(({ token }) => token)
    .sort()
    .join('');

const tokensIn = (text: string): string[] => text.match(new RegExp(`.{${TOKEN_LENGTH}}`, 'g')) ?? [];

const pathOf = (token: string): string => token.slice(0, PATH_LENGTH);
