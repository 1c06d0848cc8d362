// Corners of Python and Jinja that the corpus does not reach.

import { describe, expect, it } from 'vitest';
import { TemplateError, render } from '../../../protocols/templates/index.js';

const variables = {
  map: { b: 1, a: null },
  text: 'a,b,,c',
  rows: [
    { k: 'x', n: 2 },
    { k: 'X', n: 1.5 },
    { k: 'a', n: 2 },
  ],
};
const show = (expression) =>
  render(`{{ ${expression} }} `, { variables, now: new Date(0) })
    ?.toString()
    .slice(0, -1);

describe('expressions', () => {
  it.each([
    ['10 ** -5, 1.1 ** 10, 10 ** 30 / 3', '(1e-05, 2.5937424601000023, 3.333333333333333e+29)'],
    ['2 ** 53 + 1 == 2.0 ** 53, -7.5 // 2, -0.0', '(False, -4.0, -0.0)'],
    ['0.125 | round(2), 1250 | round(-2), -0.4 | round', '(0.12, 1200, -0.0)'],
    ["'%.0f %.1e %g %#x %+05d %r' % (2.5, 12345, 1e-5, 255, 7, 'a')", "2 1.2e+04 1e-05 0xff +0007 'a'"],
    [
      "'{:,} {:010,.1f} {:.1%} {:*^5} {:#b} {:.3}'.format(1234567, 1234.56, 0.256, 'a', 5, 100.0)",
      '1,234,567 0,001,234.6 25.6% **a** 0b101 1e+02',
    ],
    ["'{0[b]}{1:{2}}|{{}}'.format(map, 'a', 3)", '1a  |{}'],
    ["'a🚀b'[1], 'a🚀b'[::-1], 'a🚀b'.find('b'), '🚀' > '\\uffff'", "('🚀', 'b🚀a', 2, True)"],
    [
      "' a  b c '.split(none, 1), ' a  b c '.rsplit(maxsplit=1), '-5'.zfill(4)",
      "(['a', 'b c '], [' a  b', 'c'], '-005')",
    ],
    ["'ab'.replace('', '-'), 'ab' | center(5), ['\\x00\\xa0é']", "('-a-b-', '  ab ', ['\\x00\\xa0é'])"],
    ["{1: 'a', 1.0: 'b', true: 'c', (1, 2): 'd', '1': 'e'}", "{1: 'c', (1, 2): 'd', '1': 'e'}"],
    ['map.keys(), range(1, 9, 2), [absent]', "(dict_keys(['b', 'a']), range(1, 9, 2), [Undefined])"],
    ["rows | sort(attribute='n,k') | join(attribute='k')", 'Xax'],
    ["rows | groupby('k') | map(attribute='grouper') | join", 'ax'],
    ['[1, 2, 3] | batch(2, 0), [1, 2, 3] | slice(2, 0)', '([[1, 2], [3, 0]], [[1, 2], [3, 0]])'],
    ["{'a': [1, {}]} | tojson(indent=1)", '{\n "a": [\n  1,\n  {}\n ]\n}'],
    ["'<' | e | e, '<' | safe | e, 'é/ ' | urlencode", "('&lt;', '<', '%C3%A9/%20')"],
    ["datetime(2027, 1, 1).strftime('%G-%V %j %-I%p %e %a')", '2026-53 001 12AM  1 Fri'],
    ["'2032 366' | to_datetime('%Y %j')", '2032-12-31 00:00:00'],
    ["datetime.fromisoformat('2031-W01-3T01:02Z')", '2031-01-01 01:02:00+00:00'],
    ['-timedelta(minutes=30)', '-1 day, 23:30:00'],
    ['timestamp.add(90)', '1970-01-01T00:01:30Z'],
  ])('%s', (expression, printed) => expect(show(expression)).toBe(printed));

  it.each([
    "'%d' % 'a'",
    "'%s' % (1, 2)",
    "'{}{0}'.format(1)",
    '[1][::0]',
    '{[1]: 2}',
    "map.get('a', default=1)",
    '0 ** -1',
    'timestamp - timestamp',
    'now() | object',
  ])('refuses %s', (expression) => expect(() => show(expression)).toThrow(TemplateError));
});

describe('statements', () => {
  it.each([
    ['{% macro m(a, b=a) %}{{ a, b, varargs, kwargs }}{% endmacro %}{{ m(1, 2, 3, z=4) }}', "(1, 2, (3,), {'z': 4})"],
    ['{% set l = [1] %}{% for n in l %}{% set _ = n < 3 and l.append(n + 1) %}{{ n }}{% endfor %}', '123'],
    ['{% set x | upper %}a{% endset %}{% with x = 1, y = x %}{{ y }}{% endwith %}', 'A'],
    [`{{ ${'0 if false else '.repeat(300)}1 }}`, '1'],
    [`{{ ${'false or '.repeat(500)}1 }}`, '1'],
  ])('renders case %#', (template, expected) => expect(render(template)).toBe(expected));
});

describe('json_query', () => {
  const query = (text) => render('{{ data | json_query(text) | to_json }}', { variables: { data: variables, text } });

  it.each([
    ['[`1.0`, `1` + `2`, `7` // `2`, `7` / `2`, -`3` % `2`]', '[1.0, 3, 3, 3.5, -1]'],
    ['[`0` || `1`, `true` == `1`, `""` || `2`]', '[0, false, 2]'],
    ["[split(text, ','), split(text, ',', `1`), split('ab', '')]", '[["a", "b", "", "c"], ["a", "b,,c"], ["a", "b"]]'],
    [
      "[find_first(text, ','), find_last(text, ','), find_first(text, ',', `2`), find_first(text, 'z')]",
      '[1, 4, 3, null]',
    ],
    ["[pad_left('a', `3`, '0'), pad_right('a', `2`), trim(' a '), trim_left('xax', 'x')]", '["00a", "a ", "a", "ax"]'],
    ["[replace(text, ',', '-', `2`), text[::-1], to_string(map)]", '["a-b-,c", "c,,b,a", "{\\"b\\":1,\\"a\\":null}"]'],
    ['[sum(rows[].n), max_by(rows, &n).k, avg(`[]`)]', '[5.5, "x", null]'],
    ['rows[?n > $.map.b && missing < `1`]', '[]'],
    ["'it\\'s `quoted`'", '"it\'s `quoted`"'],
  ])('%s', (text, json) => expect(query(text)).toBe(json));

  it.each([
    'text < `1`',
    "'open",
    '`{`',
    '$unbound',
    'length(`1`)',
    'length(@, @)',
    "pad_left('a', `1.5`)",
    'sort_by(rows, &@)',
  ])('refuses %s', (text) => expect(() => query(text)).toThrow(TemplateError));
});
