import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { TemplateError, evaluateCondition, inspect, render } from '../../../protocols/templates/index.js';

const seeded = { seed: 20310314, numRuns: 500 };

const WORDS =
  `{{ }} {% %} {# #} - + ( ) [ ] { } , : . | ~ * ** / % = == < ' " \\ \n 1 2.5 'a' x none if else elif endif for in
  endfor set endset macro endmacro raw endraw with is not and or default int join defined range`.split(/ +/);
const soup = fc.array(fc.constantFrom(...WORDS), { maxLength: 12 }).map((words) => words.join(' '));

/** Sums as a tree, with the value and the loosest operator's strength worked out alongside the text. */
const OPERATORS = [
  ['+', 1, (a, b) => a + b],
  ['-', 1, (a, b) => a - b],
  ['*', 2, (a, b) => a * b],
] as const;
const { sum } = fc.letrec<any>((tie) => ({
  sum: fc.oneof(
    { maxDepth: 5 },
    fc.bigInt(-(10n ** 20n), 10n ** 20n).map((value) => ({ text: String(value), value, strength: 3 })),
    fc
      .tuple(tie('sum'), fc.constantFrom(...OPERATORS), tie('sum'))
      .map(([left, [symbol, strength, apply], right]: any) => {
        const wrap = (side, least) => (side.strength < least ? `(${side.text})` : side.text);
        const text = `${wrap(left, strength)} ${symbol} ${wrap(right, strength + 1)}`;
        return { text, value: apply(left.value, right.value), strength };
      }),
  ),
}));

describe('the parser', () => {
  it('answers any soup of tokens with a result or a positioned TemplateError of its own', () => {
    const property = fc.property(soup, (text) => {
      const attempts = [
        () => render(text),
        () => render(`{{ ${text} }}`, { variables: { x: [1] } }),
        () => render(`{% ${text} %}`),
        () => evaluateCondition(text),
        () => inspect(`{{ ${text} }}`),
      ];
      for (const attempt of attempts) {
        try {
          attempt();
        } catch (error: any) {
          expect(error).toBeInstanceOf(TemplateError);
          expect(error.reason).not.toMatch(/evaluation failed/);
          expect(error.line).toBeLessThanOrEqual(text.split('\n').length);
        }
      }
    });
    fc.assert(property, seeded);
  });

  it('follows precedence and keeps ints exact', () => {
    fc.assert(
      fc.property(sum, ({ text, value }: any) => render(`{{ ${text} }}`) === String(value)),
      seeded,
    );
  });

  it('reads back any string that it printed', () => {
    const property = fc.property(
      fc.string({ unit: fc.oneof(fc.constantFrom(...`'"\\\n{}%`), fc.string({ unit: 'binary', maxLength: 1 })) }),
      (text) => {
        const literal = render('{{ [text] }}', { variables: { text } });
        expect(render(`{{ ${literal}[0] }}`)).toBe(text);
      },
    );
    fc.assert(property, seeded);
  });

  it('leaves what is in a raw block alone', () => {
    const property = fc.property(soup, (text) => {
      fc.pre(!text.includes('endraw'));
      expect(render(`{% raw %}${text}{% endraw %}`)).toBe(text);
    });
    fc.assert(property, seeded);
  });

  it('T4 passes any JSON through object unchanged, directly and by way of a var', () => {
    const property = fc.property(fc.jsonValue(), (json) => {
      const value = JSON.parse(JSON.stringify(json));
      const options = { variables: { value }, vars: { passed: '{{ value | object }}' } };
      expect(render(['{{ value | object }}', '{{ passed | object }}'], options)).toEqual([value, value]);
    });
    fc.assert(property, seeded);
  });
});
