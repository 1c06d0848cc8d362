// `'{who}:{0[name]:>10}'.format(...)`.

import { step } from '../budget.js';
import { fail } from '../errors.js';
import { formatValue } from '../values/format-spec.js';
import { represent, representInAscii, toText } from '../values/print.js';
import { rewrite } from '../values/text.js';
import { Callable, type Named, type Value } from '../values/value.js';

/** An escaped brace, a field (whose specification may hold fields of its own), or a stray brace. */
const PIECE = /\{\{|\}\}|\{([^{}]*(?:\{[^{}]*\}[^{}]*)*)\}|[{}]/g;
const FIELD = /^([^.[!:]*)((?:\.[^.[!:]+|\[[^\]]+\])*)(?:!([rsa]))?(?::([^]*))?$/;
const ACCESSOR = /\.([^.[]+)|\[([^\]]+)\]/g;
const LONGEST_FIELD = 1024;

const isIndex = (name: string): boolean => /^\d+$/.test(name);

/** How a field's `.name` and `[key]` are read. */
interface Access {
  member(value: Value, name: string): Value | undefined;
  element(value: Value, key: Value): Value | undefined;
}

export function braceFormat(format: string, args: Value[], named: Named, { member, element }: Access): string {
  let automatic = 0;
  let manual = false;

  function argument(name: string): Value {
    if (name !== '' && !isIndex(name)) return found(named.get(name));
    manual ||= name !== '';
    const value = args[name === '' ? automatic++ : Number(name)];
    return manual && automatic > 0 ? fail('a format cannot mix numbered and automatic fields') : found(value);
  }

  function expand(text: string): string {
    return rewrite(text, PIECE, ([piece, field]) => {
      if (field === undefined) return piece.length === 2 ? piece[0]! : fail('a format has an unmatched brace');
      step(4 + field.length / 2);
      const parts = field.length > LONGEST_FIELD ? null : FIELD.exec(field);
      const [, name = '', accessors = '', conversion, spec = ''] = parts ?? fail('a format field is not valid');
      let value = argument(name);
      for (const [, attribute, key = ''] of accessors.matchAll(ACCESSOR)) {
        step(4);
        value = found(attribute ? member(value, attribute) : element(value, isIndex(key) ? BigInt(key) : key));
        if (value instanceof Callable) fail('a format field names a method');
      }
      if (conversion) value = (conversion === 's' ? toText : conversion === 'r' ? represent : representInAscii)(value);
      return formatValue(value, expand(spec));
    });
  }
  return expand(format);
}

function found(value: Value | undefined): Value {
  return value === undefined ? fail('a format field names something that is not there') : value;
}
