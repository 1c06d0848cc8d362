// Reads one HTTP/1.1 response (RFC 9112). It is strict: whatever it cannot frame with certainty is an error.
import { StringDecoder } from 'node:string_decoder';
import type { WireListener } from './wire.js';

/** The most that a head, a chunk's size line or a trailer may take. */
export const LONGEST_HEAD = 64 * 1024;

const STATUS_LINE = /^HTTP\/1\.([01]) ([1-5]\d\d)(?: |\r\n|$)/;
const FIELD = /\r\n(content-length|transfer-encoding|connection|retry-after):([^\r]*)/gi;
const CHUNK_SIZE = /^([\da-f]{1,12})[ \t]*(?:;|$)/i;

type State = 'head' | 'sized' | 'until-close' | 'chunk-size' | 'chunk' | 'chunk-end' | 'trailer' | 'complete';

const malformed = (what: string): Error => new Error(`the answer is not valid HTTP: ${what}`);

export class ResponseReader {
  /** Whether the connection may carry another exchange, once this one is complete. */
  keepsAlive = false;
  hasBegun = false;
  readonly #listener: Pick<WireListener, 'began' | 'data'>;
  readonly #decoder = new StringDecoder('utf8');
  #state: State = 'head';
  /** A head or line that has not ended yet. */
  #partial?: Buffer;
  /** The bytes still to come of the body or chunk. */
  #left = 0;

  constructor(listener: Pick<WireListener, 'began' | 'data'>) {
    this.#listener = listener;
  }

  get isComplete(): boolean {
    return this.#state === 'complete';
  }

  /** Keeps no reference to the bytes. Returns an error if they are not HTTP; the reader is then spent. */
  read(arrived: Buffer): Error | undefined {
    const bytes = this.#partial ? Buffer.concat([this.#partial, arrived]) : arrived;
    this.#partial = undefined;
    this.hasBegun = true;
    let at = 0;
    while (at < bytes.length && !this.isComplete) {
      if (this.#state === 'sized' || this.#state === 'chunk' || this.#state === 'until-close') {
        at = this.#readContent(bytes, at);
        continue;
      }
      const ending = this.#state === 'head' ? '\r\n\r\n' : '\r\n';
      const end = bytes.indexOf(ending, at, 'latin1');
      if ((end < 0 ? bytes.length : end) - at > LONGEST_HEAD) return malformed(`its ${this.#state} is too long`);
      if (end < 0) return void (this.#partial = Buffer.from(bytes.subarray(at)));
      const text = bytes.toString('latin1', at, end);
      const error = this.#state === 'head' ? this.#readHead(text) : this.#readLine(text);
      if (error) return error;
      at = end + ending.length;
    }
    if (at < bytes.length) this.keepsAlive = false;
    return undefined;
  }

  /** The server has closed the connection in good order, which ends a body that has no other framing. */
  closed(): void {
    if (this.#state === 'until-close') this.#complete();
  }

  #readHead(head: string): Error | undefined {
    const [, minor, status] = STATUS_LINE.exec(head) ?? [];
    if (!status) return malformed('it does not begin with a status line');
    const code = Number(status);
    if (code < 200) return code === 101 ? malformed('it switches protocols') : undefined;

    const fields: Record<string, string | undefined> = {};
    for (let match = FIELD.exec(head); match; match = FIELD.exec(head)) {
      const [name, value] = [match[1]!.toLowerCase(), match[2]!.trim().toLowerCase()];
      fields[name] = name in fields ? `${fields[name]}, ${value}` : value;
    }
    const { 'content-length': length, 'transfer-encoding': coding, connection = '' } = fields;
    if (coding !== undefined && coding !== 'chunked') return malformed('its Transfer-Encoding is not chunked');
    if (length !== undefined && (coding || !/^\d{1,15}$/.test(length))) return malformed('its length is unclear');

    this.#left = code === 204 || code === 304 ? 0 : Number(length ?? Infinity);
    this.#state = this.#left === 0 ? 'complete' : coding ? 'chunk-size' : length ? 'sized' : 'until-close';
    this.keepsAlive = minor === '1' && !connection.includes('close') && this.#state !== 'until-close';
    this.#listener.began(code, fields['retry-after']);
    return undefined;
  }

  #readLine(line: string): Error | undefined {
    if (this.#state === 'trailer') return line === '' ? void this.#complete() : undefined;
    if (this.#state === 'chunk-end') {
      this.#state = 'chunk-size';
      return line === '' ? undefined : malformed('a chunk is longer than its size');
    }
    const size = CHUNK_SIZE.exec(line)?.[1];
    if (!size) return malformed('a chunk has no size');
    this.#left = Number.parseInt(size, 16);
    this.#state = this.#left > 0 ? 'chunk' : 'trailer';
    return undefined;
  }

  #readContent(bytes: Buffer, at: number): number {
    const end = Math.min(bytes.length, at + this.#left);
    this.#left -= end - at;
    this.#pass(this.#decoder.write(bytes.subarray(at, end)));
    if (this.#left === 0 && this.#state === 'chunk') this.#state = 'chunk-end';
    else if (this.#left === 0) this.#complete();
    return end;
  }

  #complete(): void {
    this.#state = 'complete';
    this.#pass(this.#decoder.end());
  }

  #pass(text: string): void {
    if (text) this.#listener.data(text);
  }
}
