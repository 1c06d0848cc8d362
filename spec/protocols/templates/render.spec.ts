import { describe, expect, it, vi } from 'vitest';
import { SourceCache } from '../../../protocols/templates/cache.js';
import { TemplateError, evaluateCondition, inspect, render } from '../../../protocols/templates/index.js';

function failure(run): TemplateError {
  try {
    run();
  } catch (error) {
    if (error instanceof TemplateError) return error;
    throw error;
  }
  throw new Error('nothing was thrown');
}

describe('variables', () => {
  it('may be Dates, undefined and getters, and only what is used is read', () => {
    const view = {
      get name() {
        return 'db';
      },
      get costly() {
        throw new Error('read');
      },
    };
    const variables = { view, gone: undefined, since: new Date('2031-01-02T03:04:05Z') };
    expect(render('{{ view and view.name }} {{ gone is defined }} {{ since }}', { variables })).toBe(
      'db False 2031-01-02 03:04:05+00:00',
    );
  });

  it('D19 are changed for one string only', () => {
    const variables = { a: Object.freeze({ list: Object.freeze([1]) }) };
    const template = ['{% set _ = a.list.append(2), a.update(b=1) %}{{ a }}', '{{ a }}'];
    expect(render(template, { variables })).toEqual(["{'list': [1, 2], 'b': 1}", "{'list': [1]}"]);
  });

  it('T5 lose to globals, which lose to vars, and win over range', () => {
    const options = { variables: { now: 1, range: 2, omit: 3 }, vars: { omit: 4 } };
    expect(render('{{ now is number }} {{ range }} {{ omit }}', options)).toBe('False 2 4');
  });
});

describe('string vars', () => {
  const vars = { n: '{{ 2 | int }}', map: '{{ {"a": 1.0} | object }}', no: 'false', word: 'maybe', bad: '{{ 1 / 0 }}' };

  it.each([
    ['{{ n + 1 }} {{ n > 1 }} {{ timestamp(datetime(2031, 1, 1)).add(n) }}', '3 True 2031-01-01T00:00:02Z'],
    ["{{ map }} {{ map.a }} {{ map.b | default(0) }} {{ map | json_query('a') }}", '{"a": 1.0} 1.0 0 1.0'],
    ['{{ not word }} {{ word | bool }} {{ word.upper() }}', 'False False MAYBE'],
    ['{% macro m(flag) %}{{ not flag }}{% endmacro %}{% set kept = no %}{{ m(kept) }}', 'True'],
    ["{{ '%s %02d' | format(map, n) }}", '{"a": 1.0} 02'],
    ['{{ bad is defined }} {{ 1 | default(bad) }}', 'True 1'],
  ])('T3 %s', (template, expected) => expect(render(template, { vars })).toBe(expected));

  it('nest a hundred deep and no further', () => {
    const chain = (length) =>
      Object.fromEntries(Array.from({ length }, (_, i) => [`v${i}`, `{{ v${i + 1} | default(0) }}`]));
    expect(render('{{ v0 }}', { vars: chain(100) })).toBe('0');
    expect(() => render('{{ v0 }}', { vars: chain(101) })).toThrow(/more than 100 deep/);
  });

  it('fail every template if one cannot be parsed, without being quoted', () => {
    const { message } = failure(() => render('plain', { vars: { password: 'a{{ b hunter2' + ' }}' } }));
    expect(message).toContain("the var 'password'");
    expect(message).not.toContain('hunter2');
  });
});

describe('conditions', () => {
  it.each([
    ['1 > 2 or\n false\n', false],
    ["'yes'", true],
    ["'on'", false],
    ['absent.flag', false],
    ['', false],
  ])('T2 D18 %j is %s', (expression, expected) => expect(evaluateCondition(expression)).toBe(expected));

  it.each(['1) or (1', '1 }}', '{{ 1 }}', '1 1'])('T2 %j is not one expression', (expression) => {
    expect(() => evaluateCondition(expression)).toThrow(TemplateError);
  });
});

describe('chance', () => {
  const PASSWORD = '{{ "[a-z]{16}" | strgen }}';
  const vars = { password: PASSWORD };

  it('D49 gives the same values for a seed in every release', () => {
    expect(render(PASSWORD, { seed: 's', place: 'p' })).toBe('unyupcqucgakavei');
    expect(render('{{ v }}', { seed: 's', vars: { v: PASSWORD } })).toBe('sxjozjellvfqodke');
  });

  it('D49 differs by seed, place and position, and on every call without a seed', () => {
    const options = [{ seed: 'a' }, { seed: 'b' }, { seed: 'a', place: 'other' }, {}, {}];
    expect(new Set(options.flatMap((each) => render([PASSWORD, PASSWORD], each))).size).toBe(10);
  });

  it('D49 gives a var one value wherever it is used', () => {
    const here = render('{{ password }}', { seed: 's', place: 'a', vars });
    expect(render({ a: ['{{ [1, 2] | random and password }}'] }, { seed: 's', place: 'b', vars })).toEqual({
      a: [here],
    });
  });

  it('is reported only when it is used', () => {
    const onRandom = vi.fn();
    render('{{ 1 }}', { vars, onRandom });
    expect(onRandom).not.toHaveBeenCalled();
    render('{{ password }}', { vars, onRandom });
    expect(onRandom).toHaveBeenCalledOnce();
  });
});

describe('errors', () => {
  it('give the cause, the path and the position', () => {
    expect(failure(() => render({ 'a/b': ['ok', 'x\r\n  {{ claim.status["phase"] }}'] }))).toMatchObject({
      reason: `'claim.status["phase"]' is undefined`,
      missing: 'claim.status["phase"]',
      path: '/a~1b/1',
      line: 2,
      column: 6,
    });
    expect(failure(() => render('\n{{ 1 + }}'))).toMatchObject({ path: '', line: 2, column: 8, missing: undefined });
    expect(failure(() => render('{{ v }}', { vars: { v: '{{ a.b }}' } })).missing).toBe('a.b');
  });

  it.each([
    '{}[secret]',
    'secret + 1',
    '{}.pop(secret)',
    '[1] | map(secret)',
    'now(**{secret: 1})',
    "1 | json_query(secret ~ '(@)')",
    "1 | json_query(secret ~ ' ' ~ secret)",
    "('{' ~ secret ~ '}').format()",
    "('%(' ~ secret ~ ')s') % {}",
    'secret | to_datetime',
    'secret | parse_time_interval',
    "(secret ~ '(') | strgen",
    'timestamp(secret)',
    'leaky',
  ])('never quote data: %s', (expression) => {
    const variables = {
      secret: 'hunter2',
      get leaky() {
        throw new Error('hunter2');
      },
    };
    expect(failure(() => render(`{{ ${expression} }}`, { variables })).message).not.toContain('hunter2');
  });

  it('reach the metrics hook, which hears of each string with a tag', () => {
    const onString = vi.fn();
    failure(() => render(['plain', '{{ 1 }}', '{{ absent }}'], { onString }));
    expect(onString.mock.calls).toEqual([
      [expect.any(Number), true],
      [expect.any(Number), false],
    ]);
  });
});

describe('the budget', () => {
  it.each([
    ["('a' * 900000).find('a' * 9000 ~ 'b' ~ 'a' * 9000)", /steps/],
    ["(['a' * 20000] * 900) | unique", /steps/],
    ['([[1] * 900] * 900) | sum(start=[])', /steps/],
    ['([range(900) | list] * 900) == ([range(900) | list] * 900)', /steps/],
    ["range(9000) | map('string') | map('to_datetime', '%f')", /steps/],
    ["'{:.2000000f}'.format(1)", /characters/],
    ["'a' | center(10 ** 9)", /characters/],
    ["('a\\n' * 9000) | indent(9000)", /characters/],
    ['[1] | batch(10 ** 9, 0)', /items/],
    ['[1] | slice(10 ** 9)', /items/],
    ["(['a' * 900000] * 99) | map('center', 900001)", /in total|steps/],
    ['2 ** 4096', /bits/],
    ["('9' * 5000) | int", /bits/],
    ["1 | round(10 ** 9, 'ceil')", /bits/],
    ['-'.repeat(900) + '1', /nesting/],
    ['1' + ' + 1'.repeat(9000), /nesting/],
    [`[${'1,'.repeat(90_000)}]`, /steps/],
    ["1 | json_query('!' * 900 ~ '@')", /nesting/],
    ["1 | json_query('(' * 50000)", /not valid/],
    [`1 | json_query('"' ~ '\\\\"' * 40000)`, /not valid/],
  ])('D19 refuses case %#', (expression, message) => {
    expect(() => evaluateCondition(expression)).toThrow(message);
    expect(evaluateCondition('true')).toBe(true);
  });

  it('is per string, and can be set', () => {
    const template = '{{ range(100) | sum }}';
    expect(render(Array(50).fill(template), { limits: { steps: 500 } })).toEqual(Array(50).fill('4950'));
    expect(() => render(template, { limits: { steps: 50 } })).toThrow(/50 steps/);
  });

  it('turns a stack overflow into a TemplateError', () => {
    const endless = '{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}';
    expect(failure(() => render(endless, { limits: { depth: Infinity, steps: Infinity } })).reason).toMatch(/too deep/);
  });

  it('keeps the cache of parsed sources within its entries and characters', () => {
    const parsedWith = (cache, sources) => {
      const parse = vi.fn((source) => source);
      for (const source of sources) cache.get(source, parse);
      return parse.mock.calls.join('');
    };
    expect(parsedWith(new SourceCache(2, 100), 'aabcba')).toBe('abca');
    expect(parsedWith(new SourceCache(100, 4), 'abcdeea')).toBe('abcdea');
  });
});

describe('inspect', () => {
  const free = (source, options = {}) =>
    inspect(source, options).variables.map(({ name, guarded }) => name + (guarded ? '?' : ''));

  it('lists free variables, not globals or names that the template sets', () => {
    const source = `{% set a = b %}{% for c in d if c %}{{ a ~ c ~ loop.index ~ now() ~ range(e) }}{% endfor %}{{ c }}
      {% macro m(f, g=h) %}{{ f ~ g }}{% endmacro %}{{ m(omit) }}`;
    expect(free(source)).toEqual(['b', 'd', 'e', 'c', 'h']);
  });

  it('says which uses are guarded', () => {
    expect(free('{{ a.x[b] | default(c) | default(d) }}')).toEqual(['a?', 'b', 'c?', 'd']);
    expect(free('{% if a is not defined %}{{ a }}{% else %}{{ a }}{% endif %}')).toEqual(['a?', 'a', 'a?']);
    expect(free('a is defined and a > b', { condition: true })).toEqual(['a?', 'a?', 'b']);
  });

  it('finds unknown filters and tests, also in branches and arguments', () => {
    expect(inspect("{% if 1 is odder %}\n{{ [] | b64 | map('nope') }}{% endif %}")).toEqual({
      variables: [],
      unknownTests: [{ name: 'odder', line: 1, column: 12 }],
      unknownFilters: [
        { name: 'b64', line: 2, column: 9 },
        { name: 'nope', line: 2, column: 19 },
      ],
    });
  });

  it('throws on bad syntax', () => {
    expect(failure(() => inspect('a\n{% if %}'))).toMatchObject({ line: 2, column: 7 });
  });
});
