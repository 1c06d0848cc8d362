// Python's values. An int is a bigint and a float is a number. Nothing here is ever indexed by a name from a
// template, which is what keeps JavaScript's properties and prototypes out of reach.

import { allocate, checkList, nested, scan, step } from '../budget.js';
import { Fault, fail, quoted } from '../errors.js';
import { printInt } from './numbers.js';
import { DateTime, Delta, TimeValue } from './time.js';

export type Value =
  null | boolean | bigint | number | string | Value[] | Sequence | Dict | Undefined | Callable | Bag | TimeValue;

export type Named = ReadonlyMap<string, Value>;
export const NO_NAMES: Named = new Map();

/** What built-ins may ask of the outside. */
export interface World {
  now(): DateTime;
  /** A random whole number from 0 up to, and not including, `bound`. */
  below(bound: number): number;
}

export class Undefined {
  /** @param name How the template spelled what is missing. */
  constructor(private readonly name?: () => string) {}

  fail(): never {
    const missing = this.name?.() ?? '';
    throw new Fault(`${missing ? quoted(missing) : 'a value'} is undefined`, undefined, missing);
  }
}
export const UNDEFINED = new Undefined();

/** A tuple, or one of the read-only sequences that Python prints in a way of its own. */
export class Sequence {
  constructor(
    readonly items: readonly Value[],
    readonly kind: 'tuple' | 'range' | 'dict_keys' | 'dict_values' | 'dict_items' = 'tuple',
    readonly details: { fields?: readonly string[]; printed?: string } = {},
  ) {}
}

export function tuple(...items: Value[]): Sequence {
  return new Sequence(items);
}

export function isTuple(value: unknown): value is Sequence & { kind: 'tuple' } {
  return value instanceof Sequence && value.kind === 'tuple';
}

export class Callable {
  constructor(
    readonly name: string,
    readonly call: (args: Value[], named: Named, world: World) => Value,
    readonly members?: ReadonlyMap<string, Value>,
  ) {}
}

/** Attributes and nothing else: a `namespace()`, or `loop`. */
export class Bag {
  constructor(
    readonly kind: 'namespace' | 'loop',
    readonly attributes: { get(name: string): Value | undefined },
  ) {}
}

type Entry = readonly [key: Value, value: Value];
type HostObject = Readonly<Record<string, unknown>>;

/** A map. One made from the caller's object reads through to it, and copies one level only when it has to. */
export class Dict {
  private readonly known = new Map<string, Entry>();

  constructor(private host?: HostObject) {}

  static of(entries: Iterable<Entry>): Dict {
    const dict = new Dict();
    for (const [key, value] of entries) dict.set(key, value);
    return dict;
  }

  get(key: Value): Value | undefined {
    const hash = hashOf(key);
    const entry = this.known.get(hash);
    if (entry || !this.host || typeof key !== 'string') return entry?.[1];
    const value = readHost(this.host, key);
    if (value !== undefined) this.known.set(hash, [key, value]);
    return value;
  }

  set(key: Value, value: Value): void {
    const all = this.all();
    const hash = hashOf(key);
    const entry = all.get(hash);
    if (!entry) checkList(all.size + 1);
    step();
    allocate(16);
    all.set(hash, [entry ? entry[0] : key, value]);
  }

  delete(key: Value): void {
    this.all().delete(hashOf(key));
  }

  /** Reads no more of the caller's object than it must, as its getters may be costly. */
  get isEmpty(): boolean {
    if (this.known.size > 0 || !this.host) return this.known.size === 0;
    const keys = Object.keys(this.host);
    step(keys.length / 2);
    return keys.every((key) => this.get(key) === undefined);
  }

  get size(): number {
    return this.all().size;
  }

  entries(): Entry[] {
    step(this.size / 4);
    return [...this.known.values()];
  }

  keys(): Value[] {
    return this.entries().map(([key]) => key);
  }

  values(): Value[] {
    return this.entries().map(([, value]) => value);
  }

  private all(): Map<string, Entry> {
    if (!this.host) return this.known;
    const keys = Object.keys(this.host);
    step(keys.length);
    const entries = keys.map((key) => [key, this.get(key)] as const);
    this.host = undefined;
    this.known.clear();
    for (const [key, value] of entries) if (value !== undefined) this.known.set(hashOf(key), [key, value]);
    return this.known;
  }
}

/** V8 hashes longer strings by their length alone, so a map of them is searched one by one. */
const LONGEST_HASHED = 16_000;

/** Equal keys give equal text. Always text, as V8's hashes of numbers can be made to collide. */
export function hashOf(key: Value): string {
  const hash = typeof key === 'string' && key.charCodeAt(0) !== 0 ? key : `\0${describeKey(key)}`;
  scan(hash.length > LONGEST_HASHED ? hash.length * 32 : hash.length);
  return hash;
}

function describeKey(key: Value): string {
  step();
  if (typeof key === 'string') return `s${key}`;
  if (typeof key === 'number' && !Number.isInteger(key)) return `f${key}`;
  if (typeof key !== 'object') return `i${printInt(BigInt(key), 16)}`;
  if (key === null || key instanceof Undefined) return typeName(key);
  if (key instanceof TimeValue) return `${key.type} ${key.rank} ${key instanceof DateTime && !key.zone}`;
  if (!isTuple(key)) return fail(`${aType(key)} cannot be a map key`);
  return nested(() => key.items.map(hashOf).reduce((all, hash) => `${all}${hash.length}:${hash}`, 't'));
}

/** An own, enumerable property of the caller's object, as a value. */
export function readHost(host: HostObject, key: string): Value | undefined {
  return Object.prototype.propertyIsEnumerable.call(host, key) ? fromHost(host[key]) : undefined;
}

export function fromHost(data: unknown): Value | undefined {
  switch (typeof data) {
    case 'string':
    case 'boolean':
    case 'bigint':
      return data;
    case 'number':
      // JSON writes larger numbers with an exponent, which makes them floats.
      return Number.isInteger(data) && Math.abs(data) < 1e21 ? BigInt(data) : data;
    case 'object':
      if (data === null) return null;
      if (data instanceof Date) return Number.isNaN(data.getTime()) ? null : DateTime.fromDate(data);
      if (!Array.isArray(data)) return new Dict(data as HostObject);
      step(1 + data.length / 2);
      return nested(() => data.map((item) => fromHost(item) ?? null));
    default:
      return undefined;
  }
}

export function isTrue(value: Value): boolean {
  if (typeof value === 'number') return value !== 0;
  if (typeof value !== 'object' || value === null) return Boolean(value);
  if (Array.isArray(value)) return value.length > 0;
  if (value instanceof Dict) return !value.isEmpty;
  if (value instanceof Sequence) return value.items.length > 0;
  if (value instanceof Delta) return value.micros !== 0n;
  return !(value instanceof Undefined);
}

/** The value as a number, if it is one. A bool is an int. */
export function numeric(value: Value): bigint | number | undefined {
  if (typeof value === 'boolean') return value ? 1n : 0n;
  return typeof value === 'bigint' || typeof value === 'number' ? value : undefined;
}

export function typeName(value: Value): string {
  if (value === null) return 'None';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'bigint') return 'int';
  if (typeof value === 'number') return 'float';
  if (typeof value === 'string') return 'string';
  if (Array.isArray(value)) return 'list';
  if (value instanceof Dict) return 'map';
  if (value instanceof Sequence || value instanceof Bag) return value.kind;
  if (value instanceof TimeValue) return value.type;
  return value instanceof Callable ? 'function' : 'undefined';
}

/** The type with its article, for messages. */
export function aType(value: Value): string {
  const name = typeName(value);
  return name === 'None' || name === 'undefined' ? name : `${name === 'int' ? 'an' : 'a'} ${name}`;
}

/** Refuses a value of the wrong type. If it is undefined, that is the more useful thing to say. */
export function wrongType(value: Value, expected: string): never {
  return value instanceof Undefined ? value.fail() : fail(`expected ${expected}, not ${aType(value)}`);
}
