// The YAML that kubectl reads: 1.2 with some habits of 1.1 and of Go. It leaves dates and `12:30` as text.
import {
  isScalar,
  type DocumentOptions,
  type ParseOptions,
  type Scalar,
  type ScalarTag,
  type SchemaOptions,
} from 'yaml';

const INTEGER = /^[-+]?(0x[\da-f]+|0o?[0-7]+|0b[01]+)$/i;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;

const tagOf = (type: string): string => `tag:yaml.org,2002:${type}`;

const scalar = (type: string, test: RegExp, resolve: (text: string) => unknown): ScalarTag => ({
  tag: tagOf(type),
  default: true,
  test,
  resolve,
});

/** Go's number, or the text if it is none. Underscores count for nothing, and a leading zero means octal. */
function numberOr(text: string): number | string {
  const plain = text.replaceAll('_', '');
  if (INTEGER.test(plain)) {
    const size = Number(plain.replace(/^[-+]/, '').replace(/^0(?=\d)/, '0o'));
    if (size <= 2 ** 64) return plain.startsWith('-') ? 0 - size : size;
  }
  return DECIMAL.test(plain) && Number.isFinite(Number(plain)) ? Number(plain) : text;
}

const SCALARS: ScalarTag[] = [
  scalar('bool', /^(y|Y|yes|Yes|YES|on|On|ON)$/, () => true),
  scalar('bool', /^(n|N|no|No|NO|off|Off|OFF)$/, () => false),
  ...['int', 'float'].map((type) => scalar(type, /^(?![-+]\.(inf|Inf|INF)$)([-+\d]|\.\d)[-+.\w]*$/, numberOr)),
  {
    tag: tagOf('binary'),
    resolve(text, refuse) {
      const encoded = text.replaceAll('\n', '');
      if (!BASE64.test(encoded) || encoded.length % 4 !== 0) refuse('a !!binary value must be base64');
      return Buffer.from(encoded, 'base64').toString();
    },
  },
];

export const KUBECTL_YAML: ParseOptions & DocumentOptions & SchemaOptions = {
  schema: 'core',
  merge: true,
  resolveKnownTags: false,
  customTags: (tags) => [...SCALARS, ...tags],
};

/** The type that a value is tagged as and is not, as in `!!int many`. The library would let it pass as text. */
export function unmetTag({ tag, value }: Scalar): string | undefined {
  return typeof value === 'string' ? ['bool', 'float', 'int', 'null'].find((type) => tag === tagOf(type)) : undefined;
}

export const isMergeKey = (key: unknown): boolean => isScalar(key) && typeof key.value === 'symbol';

/** For kubectl a `<<` replaces the keys written before it, though the YAML standard says that they stay. */
export function letOverride(mergeKey: Scalar): void {
  const merge = mergeKey.addToJSMap!;
  mergeKey.addToJSMap = (context, target, sources) => {
    const merged = new Map<unknown, unknown>();
    merge(context, merged, sources);
    for (const [key, value] of merged) {
      if (target instanceof Map) target.set(key, value);
      else Object.defineProperty(target, String(key), { value, writable: true, enumerable: true, configurable: true });
    }
  };
}
