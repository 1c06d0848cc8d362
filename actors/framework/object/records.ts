// The diff base and the handlers' progress, as they are kept on the object (R14, R21). The formats are kopf's, so
// a controller pointed at kopf's records carries on from them (R19). Anyone who may edit the object can edit these,
// so whatever cannot be read counts as absent.
import { canonical, equal, isObject, type Json, type JsonObject } from '../../../protocols/json/value.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { TerminalError } from '../../kernel/errors.js';
import { DIFF_BASE_SUFFIX, PROGRESS_SUFFIX } from './essence.js';
import { fieldAt, keysOf, withField, withoutField, type FieldPath } from './fields.js';
import { idBehind, kopfPrefixOf, type Identified } from './kopf.js';

export interface Progress {
  readonly purpose: string;
  readonly started: string;
  readonly stopped?: string;
  /** The time of the next attempt. */
  readonly delayed?: string;
  /** Attempts made. */
  readonly retries: number;
  readonly success: boolean;
  readonly failure: boolean;
  readonly message?: string;
  /** The fingerprint of the essence that the handler finished on (R18). */
  readonly saw?: string;
  /** In an update, how the last essence that the handler finished on differs from the diff base, as JSON. */
  readonly ahead?: string;
}

/** A field under `status`, or an annotation as `['metadata', 'annotations', key]`. */
export interface RecordPlaces {
  readonly diffBase?: FieldPath;
  readonly progress?: FieldPath;
}

const MAX_ANNOTATION_BYTES = 256 * 1024;
const ROOM_FOR_PROGRESS_BYTES = 8 * 1024;

export class Records {
  readonly places: readonly [diffBase: readonly string[], progress: readonly string[]];
  readonly #kopfPrefix: string | undefined;
  readonly #handlers: readonly Identified[];

  constructor(prefix: string, { diffBase, progress }: RecordPlaces = {}, handlers: readonly Identified[] = []) {
    this.places = [placeOf(diffBase, prefix, DIFF_BASE_SUFFIX), placeOf(progress, prefix, PROGRESS_SUFFIX)];
    this.#kopfPrefix = kopfPrefixOf(prefix, ...this.places);
    this.#handlers = handlers;
  }

  get areInStatus(): boolean {
    return this.places[0][0] === 'status';
  }

  diffBase(body: KubernetesObject): JsonObject | undefined {
    return readMap(fieldAt(body, this.places[0]));
  }

  withDiffBase<T extends KubernetesObject>(body: T, essence: JsonObject): T {
    return withField(body, this.places[0], canonical(essence));
  }

  progress(body: KubernetesObject): Map<string, Progress> {
    const inherited = this.#kopfRecords(body).map(
      ([key, record]) => [idBehind(key.slice(this.#kopfPrefix!.length), this.#handlers), record] as const,
    );
    const stored = [...inherited, ...Object.entries(readMap(fieldAt(body, this.places[1])) ?? {})];
    return new Map(stored.flatMap(([id, record]) => readProgress(record).map((progress) => [id, progress] as const)));
  }

  withProgress<T extends KubernetesObject>(body: T, progress: ReadonlyMap<string, Progress>): T {
    const place = this.places[1];
    if (progress.size === 0) {
      const inherited = this.#kopfRecords(body).map(([key]) => ['metadata', 'annotations', key]);
      return [place, ...inherited].reduce(withoutField, body);
    }
    const all = Object.fromEntries(progress);
    if (equal(all, Object.fromEntries(this.progress(body)))) return body;
    return withField(body, place, place[0] === 'status' ? all : canonical(all));
  }

  areSame(a: KubernetesObject, b: KubernetesObject): boolean {
    return this.places.every((place) => equal(fieldAt(a, place), fieldAt(b, place)));
  }

  /** Handlers whose success cannot be recorded would run for ever, so they do not run at all. */
  assertFits(body: KubernetesObject, essence: JsonObject): void {
    if (this.areInStatus) return;
    const annotations = Object.entries(this.withDiffBase(body, essence).metadata.annotations ?? {}).flat();
    const bytes = annotations.reduce((sum, text) => sum + Buffer.byteLength(text), ROOM_FOR_PROGRESS_BYTES);
    if (bytes <= MAX_ANNOTATION_BYTES) return;
    const advice = 'shrink the object, or have the controller keep its records in status';
    throw new TerminalError('TooLarge', `The diff base does not fit in the 256 KiB allowed for annotations: ${advice}`);
  }

  assertStored(body: KubernetesObject, sent: KubernetesObject): void {
    const lost = this.places.find((place) => fieldAt(sent, place) !== undefined && fieldAt(body, place) === undefined);
    if (lost) throw new TerminalError('Pruned', `The server dropped ${lost.join('.')}: add it to the kind's schema`);
  }

  #kopfRecords({ metadata }: KubernetesObject): (readonly [key: string, record: Json])[] {
    const prefix = this.#kopfPrefix;
    if (!prefix) return [];
    return Object.entries(metadata.annotations ?? {})
      .filter(([key]) => key.startsWith(prefix) && !key.endsWith(DIFF_BASE_SUFFIX))
      .map(([key, text]) => [key, parseJson(text) ?? null] as const)
      .filter(([, record]) => readProgress(record).length > 0);
  }
}

/** kopf writes UTC, and its older releases leave the zone out. */
export function instantOf(timestamp: string | undefined): number | undefined {
  const instant = timestamp && Date.parse(/(Z|[+-]\d\d:\d\d)$/.test(timestamp) ? timestamp : `${timestamp}Z`);
  return typeof instant === 'number' && Number.isFinite(instant) ? instant : undefined;
}

export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return undefined;
  }
}

function placeOf(path: FieldPath | undefined, prefix: string, suffix: string): readonly string[] {
  const keys = keysOf(path ?? ['metadata', 'annotations', prefix + suffix]);
  const isAnnotation = keys.length === 3 && keys[0] === 'metadata' && keys[1] === 'annotations';
  if (isAnnotation ? keys[2]!.endsWith(suffix) : keys[0] === 'status' && keys.length > 1) return keys;
  throw new RangeError(`${keys.join('.')} is neither under status nor an annotation that ends in ${suffix}`);
}

function readMap(stored: Json | undefined): JsonObject | undefined {
  const value = typeof stored === 'string' ? parseJson(stored) : stored;
  return isObject(value) ? value : undefined;
}

function readProgress(record: Json): Progress[] {
  if (!isObject(record)) return [];
  const text = (value: Json | undefined): string | undefined => (typeof value === 'string' ? value : undefined);
  const [purpose, started] = [text(record.purpose), text(record.started)];
  if (purpose === undefined || started === undefined || instantOf(started) === undefined) return [];
  return [
    {
      purpose,
      started,
      stopped: text(record.stopped),
      delayed: text(record.delayed),
      retries: typeof record.retries === 'number' && record.retries > 0 ? record.retries : 0,
      success: record.success === true,
      failure: record.failure === true,
      message: text(record.message),
      saw: text(record.saw),
      ahead: text(record.ahead),
    },
  ];
}
