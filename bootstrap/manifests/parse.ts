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
  type YAMLMap,
} from 'yaml';
import { segmentsOf } from '../../protocols/json/pointer.js';
import { isObject, nestsDeeperThan, type Json } from '../../protocols/json/value.js';
import { isMergeKey, KUBECTL_YAML, letOverride, unmetTag } from './dialect.js';
import { Malformed, type Manifest, type ReadResult } from './manifest.js';
import { adviceOn, HELM_TEMPLATE, isForeign, looksLikeHelm } from './neighbours.js';
import { decode, jsonStreamEnds } from './text.js';

const MAX_DEPTH = 200;
const MAX_ALIAS_COUNT = 10_000;

/**
 * The objects in one file. A document that cannot be read is a problem, and the others are still returned.
 * @param mayBeForeign nobody named the file, so it is no problem if all of it is meant for another tool
 */
export function parseManifests(file: string, content: Uint8Array | string, mayBeForeign = false): ReadResult {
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

  let [documents, foreign] = [0, 0];
  attempt(() => {
    for (const source of sourcesOf(decode(typeof content === 'string' ? Buffer.from(content) : content))) {
      documents++;
      attempt(() => {
        const value = source.value();
        const advice = value === null ? undefined : adviceOn(file, value);
        if (value === null || advice || isForeign(value)) foreign++;
        if (advice) throw new Malformed(source.lineOf(''), advice);
        if (value !== null) collect(source, value, '');
      });
    }
  });
  return mayBeForeign && documents > 0 && foreign === documents ? { manifests: [], problems: [] } : result;
}

function* sourcesOf(text: string): Iterable<Source> {
  const ends = jsonStreamEnds(text);
  const lines = text.split('\n');
  const isHelm = looksLikeHelm(text);
  let start = 0;
  let linesBefore = 0;
  for (const end of ends.length > 0 ? ends : [text.length]) {
    const lineCounter = new LineCounter();
    const documents = parseAllDocuments(text.slice(start, end), {
      ...KUBECTL_YAML,
      lineCounter,
      prettyErrors: false,
      logLevel: 'error',
      // Its check names no key, and takes quadratic time.
      uniqueKeys: false,
    });
    const offset = linesBefore;
    for (const document of documents)
      yield new Source(document, lines, isHelm, (at) => offset + lineCounter.linePos(at).line);
    linesBefore += text.slice(start, end).split('\n').length - 1;
    start = end;
  }
}

/** One parsed document. */
class Source {
  constructor(
    private readonly document: Document.Parsed,
    private readonly lines: readonly string[],
    private readonly isHelm: boolean,
    private readonly lineAt: (offset: number) => number,
  ) {}

  value(): Json {
    const [error] = this.document.errors;
    if (error) throw this.fault(this.lineAt(error.pos[0]), error.message);
    visit(this.document, {
      Map: (_, map) => this.checkKeys(map),
      Scalar: (_, node) => {
        if (isMergeKey(node)) return letOverride(node);
        const type = unmetTag(node);
        if (type) throw this.fault(this.lineOfNode(node), `${JSON.stringify(node.value)} is not a !!${type}`);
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
    // A line that holds only an action is often noticed on the next.
    const isAtAction = text.includes('{{') || this.lines[line - 2]?.trimStart().startsWith('{{');
    if (isAtAction && this.isHelm) return new Malformed(line, HELM_TEMPLATE);
    if (text.includes('\u00a0')) message += '; this line has a no-break space where a plain one is needed';
    else if (/(^|[:-])\s*\{[{%]/.test(text)) message += '; a value that begins with {{ or {% must be in quotes';
    else if (/^\s*\/[/*]/.test(text)) message += '; JSON has no comments, and those of YAML begin with #';
    else if (/[\u201c\u201d]/.test(text)) message += '; this line has typographic quotes';
    else if (/^(\s+---|--|-{4,}|-*[\u2013\u2014]+-*)\s*$/.test(text))
      message += '; documents are separated by exactly ---, at the start of a line';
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

  private checkKeys(map: YAMLMap): void {
    const seen = new Set<string>();
    for (const { key: written } of map.items) {
      const key = isAlias(written) ? written.resolve(this.document) : written;
      if (key === undefined || isMergeKey(key)) continue;
      const refusal = (message: string) => this.fault(this.lineOfNode(isNode(written) ? written : map), message);
      if (!isScalar(key) || key.value === null) throw refusal('a key must be plain text');
      const name = String(key.value);
      if (seen.has(name)) {
        const hint = map === this.document.contents ? '; is a --- missing between two objects?' : '';
        throw refusal(`Map keys must be unique, and ${JSON.stringify(name)} is repeated${hint}`);
      }
      seen.add(name);
    }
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
