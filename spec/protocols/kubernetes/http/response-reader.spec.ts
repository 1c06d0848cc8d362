import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { LONGEST_HEAD, ResponseReader } from '../../../../protocols/kubernetes/http/response-reader.js';

const OK = 'HTTP/1.1 200 OK\r\n';
const CHUNKED = `${OK}Transfer-Encoding: chunked\r\n\r\n`;

/** Feeds the pieces through one buffer that is wiped in between, as a socket does. */
function read(...pieces: (string | Buffer)[]) {
  const heard = { heads: [] as unknown[], body: '', error: undefined as string | undefined };
  const reader = new ResponseReader({
    began: (...head) => heard.heads.push(head),
    data: (text) => (heard.body += text),
  });
  for (const piece of pieces) {
    const bytes = Buffer.from(piece);
    heard.error ??= reader.read(bytes)?.message;
    bytes.fill(0);
  }
  return { ...heard, reader, isComplete: reader.isComplete, keepsAlive: reader.keepsAlive };
}

function cut(bytes: Buffer, places: number[]): Buffer[] {
  const ends = [...new Set([...places.map((place) => place % (bytes.length + 1)), bytes.length])].sort((a, b) => a - b);
  return ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end)).filter(({ length }) => length > 0);
}

describe('reading a response', () => {
  it('gives the same body however it is framed and however the bytes arrive, and is complete only at the last', () => {
    const text = fc.array(fc.constantFrom('a', 'ü', '😀', '\r\n', '0\r\n\r\n', OK)).map((parts) => parts.join(''));
    const places = fc.array(fc.nat(), { maxLength: 40 });
    const property = fc.property(text, fc.option(places), places, fc.boolean(), (body, chunks, reads, hasExtras) => {
      const bytes = Buffer.from(body);
      const [early, extension, trailer] = hasExtras ? ['HTTP/1.1 103 Hints\r\n\r\n', ';a=b', 'A: b\r\n'] : ['', '', ''];
      const parts = chunks
        ? [
            CHUNKED,
            ...cut(bytes, chunks).flatMap((chunk) => [`${chunk.length.toString(16)}${extension}\r\n`, chunk, '\r\n']),
            `0\r\n${trailer}\r\n`,
          ]
        : [`${OK}content-LENGTH:  ${bytes.length} \r\n\r\n`, bytes];
      const pieces = cut(Buffer.concat([early, ...parts].map((part) => Buffer.from(part))), reads);
      const expected = { heads: [[200, undefined]], body, error: undefined, isComplete: true, keepsAlive: true };
      expect(read(...pieces)).toMatchObject(expected);
      expect(read(...pieces.slice(0, -1)).isComplete).toBe(false);
    });
    fc.assert(property, { seed: 9112, numRuns: 500 });
  });

  it.each([
    ['204 No Content\r\n\r\n', true],
    ['304\r\nContent-Length: 9\r\n\r\n', true],
    ['200 OK\r\nContent-Length: 0\r\nX-Connection: close\r\n\r\n', true],
    ['200 OK\r\nContent-Length: 0\r\nConnection: upgrade\r\nConnection: Close\r\n\r\n', false],
    ['200 OK\r\nContent-Length: 0\r\n\r\nHTTP/1.1 408', false],
  ])('ends at the head of %j, and knows whether to keep the connection', (text, keepsAlive) => {
    expect(read(`HTTP/1.1 ${text}`)).toMatchObject({ body: '', error: undefined, isComplete: true, keepsAlive });
  });

  it('lets only a body without framing end with the connection', () => {
    const [unframed, short] = [read('HTTP/1.0 200 OK\r\n\r\nab', 'c'), read(`${OK}Content-Length: 4\r\n\r\nabc`)];
    for (const { reader } of [unframed, short]) reader.closed();
    expect([unframed.body, unframed.reader.isComplete, unframed.keepsAlive]).toEqual(['abc', true, false]);
    expect(short.reader.isComplete).toBe(false);
  });

  it.each([
    ['SSH-2.0-server\r\n\r\n', 'status line'],
    ['HTTP/1.1 2000 OK\r\n\r\n', 'status line'],
    ['HTTP/1.1 101 Switching\r\n\r\n', 'switches protocols'],
    [`${OK}Content-Length: -1\r\n\r\n`, 'length is unclear'],
    [`${OK}Content-Length:\r\n\r\n`, 'length is unclear'],
    [`${OK}Content-Length: 1\r\nContent-Length: 2\r\n\r\n`, 'length is unclear'],
    [`${OK}Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n`, 'length is unclear'],
    [`${OK}Transfer-Encoding: gzip, chunked\r\n\r\n`, 'not chunked'],
    [`${CHUNKED}-1\r\n`, 'has no size'],
    [`${CHUNKED}1x\r\n`, 'has no size'],
    [`${CHUNKED}1\r\nab\r\n`, 'longer than its size'],
  ])('refuses %j', (text, cause) => {
    expect(read(text)).toMatchObject({ error: expect.stringContaining(cause), isComplete: false });
  });

  it.each([OK, CHUNKED, `${CHUNKED}0\r\n`])('gives up on an endless line after %j', (start) => {
    expect(read(start, 'a'.repeat(LONGEST_HEAD / 2)).error).toBeUndefined();
    expect(read(start, 'a'.repeat(LONGEST_HEAD), 'a').error).toContain('too long');
  });
});
