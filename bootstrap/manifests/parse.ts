// Reads YAML and JSON to the values that kubectl would, and remembers where each field stood.
import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseAllDocuments,
  visit,
  type Document,
  type Node,
  type ScalarTag,
} from 'yaml';
import { segmentsOf } from '../../protocols/json/pointer.js';
import { isObject, nestsDeeperThan, type Json } from '../../protocols/json/value.js';
import { Malformed, type Manifest, type ReadResult } from './manifest.js';
import { decode, jsonStreamEnds } from './text.js';

const MAX_DEPTH = 200;
const MAX_ALIAS_COUNT = 10_000;

const scalar = (type: string, test: RegExp, resolve: (text: string) => unknown): ScalarTag => ({
  tag: `tag:yaml.org,2002:${type}`,
  default: true,
  test,
  resolve,
});

/** The parts of YAML 1.1 that kubectl keeps. It leaves dates and `12:30` as text. */
const KUBECTL_SCALARS = [
  scalar('bool', /^(y|Y|yes|Yes|YES|on|On|ON)$/, () => true),
  scalar('bool', /^(n|N|no|No|NO|off|Off|OFF)$/, () => false),
  scalar('int', /^[-+]?0[0-7]+$/, (text) => parseInt(text, 8)),
  scalar('int', /^[-+]?[1-9]\d*_[\d_]*$/, (text) => Number(text.replaceAll('_', ''))),
];

/** The objects in one file. A document that cannot be read is a problem, and the others are still returned. */
export function parseManifests(file: string, content: Uint8Array | string): ReadResult {
  const result: ReadResult = { manifests: [], problems: [] };
  const attempt = (read: () => void) => {
    try {
      read();
    } catch (error) {
      if (error instanceof Malformed) result.problems.push({ file, line: error.line, message: error.message });
      else if (error instanceof RangeError) result.problems.push({ file, line: 1, message: 'nested too deeply' });
      else throw error;
    }
  };

  const collect = (source: Source, value: Json, root: string, kindOfItems?: Json, apiVersionOfItems?: Json): void => {
    const lineOf = (pointer: string, lineInText?: number) => source.lineOf(root + pointer, lineInText);
    const each = (items: Json[], under: string, kind?: Json, apiVersion?: Json) =>
      items.forEach((item, index) =>
        attempt(() => collect(source, item, `${root}${under}/${index}`, kind, apiVersion)),
      );
    if (Array.isArray(value)) return each(value, '');
    if (!isObject(value)) throw source.fault(lineOf(''), 'expected a Kubernetes object, with apiVersion and kind');

    const { apiVersion = apiVersionOfItems, kind = kindOfItems } = value;
    if (typeof kind === 'string' && /list$/i.test(kind) && (Array.isArray(value.items) || value.items === null)) {
      // The API server leaves apiVersion and kind off the items of a typed list.
      const isTyped = kind.length > 'List'.length;
      return each(
        value.items ?? [],
        '/items',
        isTyped ? kind.slice(0, -4) : undefined,
        isTyped ? apiVersion : undefined,
      );
    }
    const word = (field: string, text: Json | undefined, shape: RegExp): string => {
      if (typeof text === 'string' && shape.test(text)) return text;
      const cause = text === undefined || text === null ? 'is missing' : `${JSON.stringify(text)} is not valid`;
      throw source.fault(lineOf(`/${field}`), `${field} ${cause}`);
    };
    const object: Manifest['object'] = {
      ...value,
      apiVersion: word('apiVersion', apiVersion, /^([a-z0-9][-a-z0-9.]*\/)?[a-z0-9][-a-z0-9]*$/),
      kind: word('kind', kind, /^[A-Za-z][-A-Za-z0-9]*$/),
    };
    result.manifests.push({ object, file, lineOf });
  };

  attempt(() => {
    for (const source of sourcesOf(decode(typeof content === 'string' ? Buffer.from(content) : content))) {
      attempt(() => {
        const value = source.value();
        if (value !== null) collect(source, value, '');
      });
    }
  });
  return result;
}

function* sourcesOf(text: string): Iterable<Source> {
  const ends = jsonStreamEnds(text);
  const lines = text.split('\n');
  let start = 0;
  let linesBefore = 0;
  for (const end of ends.length > 0 ? ends : [text.length]) {
    const lineCounter = new LineCounter();
    const documents = parseAllDocuments(text.slice(start, end), {
      lineCounter,
      merge: true,
      prettyErrors: false,
      resolveKnownTags: false,
      logLevel: 'error',
      customTags: (tags) => [...KUBECTL_SCALARS, ...tags],
    });
    const offset = linesBefore;
    for (const document of documents) yield new Source(document, lines, (at) => offset + lineCounter.linePos(at).line);
    linesBefore += text.slice(start, end).split('\n').length - 1;
    start = end;
  }
}

/** One parsed document. */
class Source {
  constructor(
    private readonly document: Document.Parsed,
    private readonly lines: readonly string[],
    private readonly lineAt: (offset: number) => number,
  ) {}

  value(): Json {
    const [error] = this.document.errors;
    if (error) throw this.fault(this.lineAt(error.pos[0]), error.message);
    visit(this.document, {
      Pair: (_, { key }) => {
        if (isMap(key) || isSeq(key)) throw this.fault(this.lineOfNode(key), 'a key must be plain text');
      },
      Scalar: (_, node) => {
        if (typeof node.value !== 'number' || Number.isFinite(node.value)) return;
        throw this.fault(this.lineOfNode(node), 'JSON has no such number; put it in quotes');
      },
    });
    let value: Json;
    try {
      value = this.document.toJS({ maxAliasCount: MAX_ALIAS_COUNT }) as Json;
    } catch (cause) {
      throw this.fault(this.lineOf(''), (cause as Error).message);
    }
    if (nestsDeeperThan(value, MAX_DEPTH)) throw this.fault(this.lineOf(''), `nested over ${MAX_DEPTH} levels deep`);
    return value;
  }

  /** The parser says what it expected; the usual causes cannot be seen on a screen, or look right. */
  fault(line: number, message: string): Malformed {
    const text = this.lines[line - 1] ?? '';
    if (text.includes('\u00a0')) message += '; this line has a no-break space where a plain one is needed';
    else if (/(^|[:-])\s*\{[{%]/.test(text)) message += '; a value that begins with {{ or {% must be in quotes';
    else if (/^\s*\/[/*]/.test(text)) message += '; JSON has no comments, and those of YAML begin with #';
    else if (/[\u201c\u201d]/.test(text)) message += '; this line has typographic quotes';
    return new Malformed(line, message);
  }

  lineOf(pointer: string, lineInText?: number): number {
    let node: unknown = this.document.contents;
    let line = isNode(node) ? this.lineOfNode(node) : 1;
    for (const segment of segmentsOf(pointer) ?? []) {
      const child = this.childOf(node, segment);
      if (!child) return line;
      line = this.lineOfNode(child.start);
      node = child.value;
    }
    if (lineInText === undefined || !isScalar(node) || node.type !== 'BLOCK_LITERAL') return line;
    return this.lineOfNode(node) + lineInText;
  }

  private childOf(parent: unknown, segment: string): { start: Node; value: unknown } | undefined {
    const node = isAlias(parent) ? parent.resolve(this.document) : parent;
    if (isSeq(node)) {
      const item = node.items[Number(segment)];
      return isNode(item) ? { start: item, value: item } : undefined;
    }
    const pair = isMap(node) && node.items.find(({ key }) => isScalar(key) && String(key.value) === segment);
    return pair ? { start: pair.key as Node, value: pair.value } : undefined;
  }

  private lineOfNode(node: Node): number {
    return this.lineAt(node.range?.[0] ?? 0);
  }
}
