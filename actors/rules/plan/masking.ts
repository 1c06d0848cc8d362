// A plan gets posted on pull requests. A secret is known by where it stands, and is then masked wherever else it turns up.
import type { Provider } from '../../../protocols/api/resources.js';
import { diff } from '../../../protocols/json/diff.js';
import { segmentsOf, valueAt } from '../../../protocols/json/pointer.js';
import { isObject, type Json, type JsonObject } from '../../../protocols/json/value.js';
import { looksSecret, MASK, SECRET_KEY, SHORTEST_QUOTED } from '../explain/masking.js';
import { redactedPaths } from '../provider/state.js';
import type { Change } from '../update/compare.js';
import { asStored, isSecret } from '../update/secrets.js';

const SECRET_FIELDS = ['data', 'stringData'];
const encoded = (text: string): string => Buffer.from(text).toString('base64');

/** Those of one handle and its claim. */
export class Secrets {
  /** By text: whether it is masked inside other text too. Doing that with a short one would garble everything. */
  readonly #texts = new Map<string, boolean>();

  /** Takes note of what is under a name such as `password`, also in the form `{name: PASSWORD, value: ...}`. */
  addNamed(value: unknown): void {
    if (Array.isArray(value)) for (const item of value) this.addNamed(item);
    if (!isObject(value)) return;
    if (isSecret(value)) {
      const { data } = asStored(value as JsonObject & { apiVersion: string; kind: string });
      for (const text of Object.values(isObject(data) ? data : {}))
        this.#add(Buffer.from(String(text), 'base64').toString());
    }
    for (const [key, item] of Object.entries(value)) {
      if (isSecretField(value, key)) this.#add(item, true);
      else this.addNamed(item);
    }
  }

  /** The two were built with different seeds, so where they differ a value came from chance. */
  addDrawn(one: Json, other: Json): void {
    for (const { path } of diff(one, other)) this.#add(valueAt(one, path), true);
  }

  addRedacted(provider: Provider, object: JsonObject | undefined): void {
    for (const path of redactedPaths(provider)) {
      if (path.length > 0) this.#add(path.reduce<unknown>((at, key) => (at as JsonObject | undefined)?.[key], object));
    }
  }

  inText(text: string): string {
    const longestFirst = [...this.#texts].filter(([, isLong]) => isLong).sort(([a], [b]) => b.length - a.length);
    return longestFirst.reduce((rest, [secret]) => rest.replaceAll(secret, MASK), text);
  }

  /** A change to an object of that kind and provider. */
  inChange(object: JsonObject, provider: Provider, { op, path, from, to }: Change): Change {
    const hidden = [...redactedPaths(provider), ...(isSecret(object) ? SECRET_FIELDS.map((field) => [field]) : [])];
    const hide = (value: Json, at: readonly string[], isUnderSecret: boolean): Json => {
      if (Array.isArray(value)) return value.map((item, index) => hide(item, [...at, String(index)], isUnderSecret));
      if (isObject(value)) {
        return Object.fromEntries(
          Object.entries(value).map(([key, item]) => [
            key,
            hide(item, [...at, key], isUnderSecret || isSecretField(value, key)),
          ]),
        );
      }
      if (hidden.some((keys) => keys.every((key, index) => at[index] === key))) return MASK;
      if (value === null || typeof value === 'boolean') return value;
      const text = String(value);
      return isUnderSecret || this.#texts.has(text) || looksSecret(text) || this.inText(text) !== text ? MASK : value;
    };
    const keys = segmentsOf(path) ?? [];
    const side = (value: Json): Json =>
      hide(
        value,
        keys,
        keys.some((key) => SECRET_KEY.test(key)),
      );
    return { op, path, ...(from !== undefined && { from: side(from) }), ...(to !== undefined && { to: side(to) }) };
  }

  #add(value: unknown, evenIfShort = false): void {
    if (typeof value === 'object' && value !== null)
      for (const item of Object.values(value)) this.#add(item, evenIfShort);
    if (typeof value !== 'string' && typeof value !== 'number') return;
    const text = String(value);
    const isLong = text.length >= SHORTEST_QUOTED;
    if (isLong || (evenIfShort && text)) this.#texts.set(text, isLong);
    if (isLong) this.#texts.set(encoded(text), true);
  }
}

function isSecretField({ name }: JsonObject, key: string): boolean {
  return SECRET_KEY.test(key) || (key === 'value' && typeof name === 'string' && SECRET_KEY.test(name));
}
