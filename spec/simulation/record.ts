// What a run leaves behind: its breaches, a fingerprint of its history and, on a replay, a trace.
import { patchBetween } from '../../actors/kernel/patch.js';
import type { Change, RecordedRequest } from '../../protocols/testing/api/server.js';
import type { Clock } from '../../protocols/runtime/clock.js';
import { messageOf, silentLogger, type LogFields, type Logger } from '../../protocols/runtime/log.js';

const MOST_TRACE_CHARACTERS = 700;

export class RunRecord {
  readonly breaches: string[] = [];
  changes = 0;
  /** Of who changed which object when. */
  fingerprint = 0;
  /** The last time that anything changed or that a replica tried to write, and what that was. */
  lastWrite = { at: 0, what: (): string => 'nothing' };

  constructor(
    private readonly clock: Clock,
    private readonly trace?: (line: string) => void,
  ) {}

  note(text: string): void {
    this.trace?.(`${(this.clock.monotonic() / 1000).toFixed(3).padStart(9)} ${text}`);
  }

  breach(text: string): void {
    if (this.breaches.includes(text)) return;
    this.breaches.push(text);
    this.note(`BREACH ${text}`);
  }

  changed(change: Change): void {
    const at = this.clock.monotonic();
    const text = `${at}${change.client}${change.object.metadata.uid}`;
    for (let index = 0; index < text.length; index++)
      this.fingerprint = Math.imul(this.fingerprint ^ text.charCodeAt(index), 0x01000193) >>> 0;
    this.changes++;
    this.lastWrite = { at, what: () => describe(change) };
    if (this.trace) this.note(describe(change));
  }

  requested({ client, verb, resource, subresource, name, code, at }: RecordedRequest): void {
    const isRead = verb === 'get' || verb === 'list' || verb === 'watch';
    const what = () => `${client} ${verb} ${resource}${subresource ? `/${subresource}` : ''} ${name ?? ''}: ${code}`;
    if (!isRead && at > this.lastWrite.at) this.lastWrite = { at, what };
    if (this.trace && (code >= 300 || (verb === 'get' && name))) this.note(what());
  }

  /** The product logs an error only for a bug of its own, so that fails the run. */
  logger(name: string, context: LogFields = {}): Logger {
    const error = (fields: LogFields, message: string): void => {
      const cause = fields.err instanceof Error ? fields.err.stack : messageOf(fields.err ?? fields.error);
      this.breach(`Crash: ${name} logged "${message}": ${cause}`);
    };
    const quiet: Logger = { ...silentLogger, error, child: () => quiet };
    if (!this.trace) return quiet;
    const write = (fields: LogFields, message: string): void =>
      this.note(`${name} logs: ${message} ${JSON.stringify({ ...context, ...fields }, namesOnly)}`);
    return { ...quiet, info: write, warn: write, child: (fields) => this.logger(name, { ...context, ...fields }) };
  }
}

const namesOnly = (key: string, value: any): unknown => (key === 'object' ? value?.name : value);

function describe({ client = 'user', type, object, previous }: Change): string {
  const { name, uid, resourceVersion } = object.metadata;
  const content = type === 'DELETED' ? '' : JSON.stringify(patchBetween(previous ?? {}, object), withoutNoise);
  const line = `${client} ${type} ${object.kind} ${name} (${uid.slice(0, 4)} v${resourceVersion}) ${content}`;
  return line.replace(/[\w.]+\.com\//g, '').slice(0, MOST_TRACE_CHARACTERS);
}

const NOISE = new Set([
  'apiVersion',
  'kind',
  'namespace',
  'uid',
  'resourceVersion',
  'generation',
  'conditions',
  'state',
]);
const withoutNoise = (key: string, value: unknown): unknown => (NOISE.has(key) ? undefined : value);
