import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Allowance, pathPattern, Pattern, PatternTimeout } from '../../../../actors/rules/provider/patterns.js';

const withoutNative = () => Object.assign(new Allowance(), { nativeSteps: -1, ms: 10_000 });

describe('patterns', () => {
  it.each([
    ['b+', 'abbc', 'ac'],
    ['^[a-z]+$', 'abc\n', 'abc\nd'],
    ['^[a-z]+\\Z', 'abc', 'abc\n'],
    ['\\Aab', 'ab', 'cab'],
    ['a$\\n', 'a\n', 'a'],
    ['^\\w+$', 'José_1', 'a-b'],
    ['(?a)^\\w+$', 'Jose', 'José'],
    ['^[\\w.-]+$', 'a.b-c', 'a b'],
    ['^[^\\s]+$', 'ab', 'a\u00a0b'],
    ['^[\\s\\S]$', '\u00a0', 'ab'],
    ['^\\D\\d$', 'a1', '11'],
    ['^a{,2}$', 'aa', 'aaa'],
    ['^a{x}\\-\\_\\/$', 'a{x}-_/', 'ax'],
    ['^[]a]$', ']', 'b'],
    ['^.$', '😀', '\n'],
    ['(?s)^.$', '\n', ''],
    ['(?m)^b$', 'a\nb\nc', 'abc'],
    ['(?i)^abc$', 'ABC', 'abd'],
    ['^(?i:a)b$', 'Ab', 'AB'],
    ['(?x) ^a \\  b # comment\n $', 'a b', 'ab'],
    ['^a(?#note)\\x42\\u0043\\104$', 'aBCD', 'abcd'],
    ['^(?P<q>[ab])x(?P=q)$', 'axa', 'axb'],
    ['^(.)(.)\\2\\1$', 'abba', 'abab'],
    ['^(?!kube-)[a-z-]+(?<!-)$', 'my-app', 'kube-app'],
    ['^(?>a+)b|^c*+c', 'aab', 'ccc'],
    ['^a{1001}$', 'a'.repeat(1001), 'a'],
  ])('P14 reads %j as Python does', (source, yes, no) => {
    const pattern = new Pattern(source);
    expect([pattern.test(yes), pattern.test(no)]).toEqual([true, false]);
    expect([pattern.test(yes, withoutNative()), pattern.test(no, withoutNative())]).toEqual([true, false]);
  });

  it.each(['(a', 'a)', '[a', '*a', 'a**', '[z-a]', '\\q', '\\2', 'a{3,1}', '(?(1)a)', 'a\\'])(
    'refuses %j',
    (source) => {
      expect(() => new Pattern(source)).toThrow(SyntaxError);
    },
  );

  it('gives the same answers on both engines as RegExp does for their common syntax', () => {
    const atom = fc.constantFrom('a', 'b', '.', '[ab]', '[^a]', '(a|b)', '(ab|)', '(a*b)', '\\d', '\\/');
    const term = fc.tuple(atom, fc.constantFrom('', '*', '+', '?', '{2}', '{1,2}', '*?')).map((pair) => pair.join(''));
    const source = fc.array(fc.oneof(term, term, fc.constantFrom('|', '^', '$')), { maxLength: 6 });
    const text = fc.string({ unit: fc.constantFrom('a', 'b', '1', '/'), maxLength: 8 });
    const agree = (parts, sample) => {
      const [pattern, expected] = [new Pattern(parts.join('')), new RegExp(parts.join('')).test(sample)];
      return pattern.test(sample) === expected && pattern.test(sample, withoutNative()) === expected;
    };
    fc.assert(fc.property(source, text, agree), { seed: 7, numRuns: 400 });
  });

  it.each(['^(a+)+$', '^(a|a)*$', '^(\\w+\\s?)*$', 'a*a*a*a*a*a*b', `^${'a?'.repeat(40)}b`])(
    'answers for %s on text that would make it backtrack',
    (source) => {
      expect(new Pattern(source).test(`${'a'.repeat(2000)}!`)).toBe(false);
    },
  );

  it('stops a runaway lookahead, once for all the strings that share an allowance', () => {
    const pattern = new Pattern('^(?=a)(a+)+$');
    const allowance = new Allowance();
    expect(() => pattern.test(`${'a'.repeat(60)}!`, allowance)).toThrow(PatternTimeout);
    allowance.ms = Math.min(allowance.ms, 0);
    expect(() => pattern.test('aa', allowance)).toThrow(PatternTimeout);
    expect(pattern.test('aa', withoutNative())).toBe(true);
  });

  it.each([
    ['/spec/disk', '/spec/disk', true],
    ['/spec/disk', '/spec/disk/size', false],
    ['/spec/disk', '/x/spec/disk', false],
    ['/spec/disk/.*', '/spec/disk', false],
    ['/spec/disk(/.*)?', '/spec/disk', true],
    ['/spec/disk(/.*)?', '/spec/disk/size', true],
    ['/a|/b', '/a/deeper', true],
    ['/a|/b', '/b/deeper', false],
  ])('P7 K1 path pattern %s on %s is %s', (source, path, covers) => {
    expect(pathPattern(source).test(path)).toBe(covers);
  });
});
