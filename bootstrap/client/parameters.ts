// The types of values that were typed as text. A tenant may not read a provider that is not in the catalogue, so the
// client sends the likelier reading, and the other one if the operator says that the schema refuses the first.
import type { PublishedParameter } from '../../protocols/api/catalogue.js';
import type { Claim } from '../../protocols/api/resources.js';
import { equal, own, type Json, type JsonObject } from '../../protocols/json/value.js';
import type { ParameterOptions } from './options.js';

/** The likelier first. `007` and `1.10` are text first, because a number would lose what was typed. */
export function readingsOf(text: string): [Json, ...Json[]] {
  let parsed: Json;
  try {
    parsed = JSON.parse(text) as Json;
  } catch {
    return [text];
  }
  if (parsed === null || typeof parsed === 'string') return [text];
  if (typeof parsed === 'number' && !(Math.abs(parsed) <= Number.MAX_SAFE_INTEGER)) return [text];
  return typeof parsed === 'object' || String(parsed) === text ? [parsed, text] : [text, parsed];
}

/** The values that a claim has, defaults included. Those that were refused after it was bound are not in force. */
export function valuesOf({ spec, status }: Claim): JsonObject {
  const isRefused = status?.resourceHandle && status.provider?.validationErrors?.length;
  return { ...status?.provider?.parameterValues, ...(!isRefused && spec.provider?.parameterValues) };
}

export class Parameters {
  readonly #readings: Map<string, Json[]>;
  /** What the operator said of readings that have been given up. */
  readonly refusals: string[] = [];

  constructor({ parameters = {}, textParameters = {} }: ParameterOptions) {
    this.#readings = new Map<string, Json[]>([
      ...Object.entries(textParameters).map(([name, text]): [string, Json[]] => [name, readingsOf(text)]),
      ...Object.entries(parameters).flatMap(([name, value]): [string, Json[]][] =>
        value === undefined ? [] : [[name, [value]]],
      ),
    ]);
  }

  get values(): JsonObject {
    return Object.fromEntries([...this.#readings].map(([name, [value]]) => [name, value!]));
  }

  get isAmbiguous(): boolean {
    return [...this.#readings.values()].some((readings) => readings.length > 1);
  }

  /** Puts first the reading that a parameter's published type asks for, or else its default. */
  prefer(published: readonly PublishedParameter[]): void {
    for (const { name, schema, default: usual } of published) {
      const readings = this.#readings.get(name);
      if (!readings || (schema?.type ?? usual ?? null) === null) continue;
      const wantsText = (schema?.type ?? typeof usual) === 'string';
      if (wantsText !== (typeof readings[0] === 'string')) readings.reverse();
    }
  }

  /** The names of which no reading is among these values. The others keep the reading that is. */
  differFrom(values: JsonObject): string[] {
    return [...this.#readings].flatMap(([name, readings]) => {
      const same = readings.filter((reading) => equal(reading, own(values, name) ?? null));
      if (same.length > 0) this.#readings.set(name, same);
      return same.length > 0 ? [] : [name];
    });
  }

  /** Goes on to the next reading of each value whose type the message refuses. False if there is none to try. */
  reread(message: string): boolean {
    const before = this.refusals.length;
    for (const [name, readings] of this.#readings) {
      if (readings.length < 2 || !message.includes(`Parameter ${name} schema validation failed`)) continue;
      readings.shift();
      this.refusals.push(message);
    }
    return this.refusals.length > before;
  }

  /** The refusal that says most: 99 is too large, where "99" is only not a number. */
  explain(message: string): string {
    const [first = message] = this.refusals;
    const isOfType = (text: string): boolean => text.includes(' is not of type ');
    if (first === message || !isOfType(message)) return message;
    return isOfType(first) ? `${first} Read as another type: ${message}` : first;
  }
}
