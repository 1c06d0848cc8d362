import { describe, expect, it } from 'vitest';
import { schemaError } from '../../../../actors/rules/provider/schema.js';
import { failureOf, frozen } from './fixtures.js';

const errorOf = (schema, value) => schemaError(frozen(schema), frozen(value), 'the schema');
const firstLine = (schema, value) => errorOf(schema, value)?.split('\n')[0];

describe('schemaError', () => {
  it.each([
    [{ type: 'integer' }, '3', "'3' is not of type 'integer'"],
    [{ type: 'integer' }, 1.5, "1.5 is not of type 'integer'"],
    [{ type: 'number' }, true, "True is not of type 'number'"],
    [{ type: 'string' }, { k: [1, null], a: "it's\n" }, `{'a': "it's\\n", 'k': [1, None]} is not of type 'string'`],
    [{ type: 'string' }, 0.00001, "1e-05 is not of type 'string'"],
    [{ type: 'string' }, null, 'None for not nullable'],
    [{ enum: ['red', 'blue'] }, 'pink', "'pink' is not one of ['red', 'blue']"],
    [{ enum: [1] }, true, 'True is not one of [1]'],
    [{ required: ['size'] }, {}, "'size' is a required property"],
    [{ required: ['constructor'] }, {}, "'constructor' is a required property"],
    [{ additionalProperties: false }, { x: 1 }, "Additional properties are not allowed ('x' was unexpected)"],
    [
      { additionalProperties: false, properties: { a: {} } },
      { y: 1, a: 1, x: 1 },
      "Additional properties are not allowed ('x', 'y' were unexpected)",
    ],
    [{ additionalProperties: { type: 'string' } }, { x: 1 }, "1 is not of type 'string'"],
    [{ minimum: 2 }, 1, '1 is less than the minimum of 2'],
    [{ minimum: 2, exclusiveMinimum: true }, 2, '2 is less than or equal to the minimum of 2'],
    [{ maximum: 2 }, 3, '3 is greater than the maximum of 2'],
    [{ maximum: 2, exclusiveMaximum: true }, 2, '2 is greater than or equal to the maximum of 2'],
    [{ multipleOf: 2 }, 3, '3 is not a multiple of 2'],
    [{ multipleOf: 0.1 }, 0.35, '0.35 is not a multiple of 0.1'],
    [{ pattern: '^[a-z]+$' }, 'A', "'A' does not match '^[a-z]+$'"],
    [{ minLength: 2 }, '😀', "'😀' is too short"],
    [{ minLength: 1 }, '', "'' should be non-empty"],
    [{ minItems: 2 }, [1], '[1] is too short'],
    [{ minItems: 1 }, [], '[] should be non-empty'],
    [{ maxLength: 1 }, 'ab', "'ab' is too long"],
    [{ maxItems: 1 }, ['a', 'b'], "['a', 'b'] is too long"],
    [
      { uniqueItems: true },
      [
        { a: 1, b: 2 },
        { b: 2, a: 1 },
      ],
      "[{'a': 1, 'b': 2}, {'a': 1, 'b': 2}] has non-unique elements",
    ],
    [{ minProperties: 1 }, {}, '{} does not have enough properties'],
    [{ maxProperties: 0 }, { k: 1 }, "{'k': 1} has too many properties"],
    [{ anyOf: [{ type: 'string' }] }, 1, '1 is not valid under any of the given schemas'],
    [{ oneOf: [{ type: 'string' }] }, 1, '1 is not valid under any of the given schemas'],
    [{ oneOf: [{ minimum: 0 }, { maximum: 5 }] }, 1, "1 is valid under each of {'maximum': 5}, {'minimum': 0}"],
    [{ not: { type: 'integer' } }, 1, "1 should not be valid under {'type': 'integer'}"],
    [{ allOf: [{}, { minimum: 2 }] }, 1, '1 is less than the minimum of 2'],
    [
      { items: { $ref: '#/definitions/n' }, definitions: { n: { minimum: 2 } } },
      [1],
      '1 is less than the minimum of 2',
    ],
  ])('P16 %j refuses %j', (schema, value, line) => {
    expect(firstLine(schema, value)).toBe(line);
  });

  it.each([
    [{ format: 'email', const: 1, 'x-kubernetes-int-or-string': true, toString: 1 }, 'text'],
    [{ patternProperties: { '.*': { type: 'string' } } }, { a: 1 }],
    [{ minimum: 5, required: ['a'], minItems: 9 }, 'text'],
    [{ pattern: 'b' }, 'abc'],
    [{ type: 'string', nullable: true }, null],
    [{ minLength: 1 }, null],
    [{ maximum: 2, exclusiveMaximum: false }, 2],
    [{ multipleOf: 0.1 }, 0.3],
    [{ uniqueItems: true }, [1, true, '1']],
    [{ oneOf: [{ type: 'string' }, { type: 'integer' }] }, 1],
    [{ properties: { next: { $ref: '#' } } }, { next: { next: {} } }],
  ])('P14 %j accepts %j', (schema, value) => {
    expect(errorOf(schema, value)).toBeUndefined();
  });

  it('P15 frames the error with both paths', () => {
    expect(errorOf({ properties: { cores: { type: 'integer', maximum: 8 } } }, { cores: 12 })).toBe(
      "12 is greater than the maximum of 8\n\nFailed validating 'maximum' in schema['properties']['cores']:\n" +
        "    {'maximum': 8, 'type': 'integer'}\n\nOn instance['cores']:\n    12",
    );
    expect(errorOf({ maximum: 8 }, 12)).toMatch(/in schema:\n[^]*On instance:\n/);
    expect(errorOf({ items: { maximum: 8 } }, [1, 12])).toMatch(/in schema\['items'\]:\n[^]*On instance\[1\]:\n/);
  });

  it('P15 goes depth first, through keywords and properties in alphabetical order', () => {
    const schema = {
      type: 'array',
      required: ['z'],
      properties: { b: { type: 'string' }, a: { type: 'string', enum: ['x'] } },
    };
    expect(firstLine(schema, { b: 2, a: 1 })).toBe("1 is not one of ['x']");
    expect(firstLine(schema, {})).toBe("'z' is a required property");
  });

  it('keeps the error short whatever the size of the value', () => {
    expect(errorOf({ maxLength: 1 }, 'x'.repeat(1e6))!.length).toBeLessThan(5000);
    const many = Array.from({ length: 100_000 }, (_, i) => ({ i }));
    expect(errorOf({ uniqueItems: true }, [...many, { i: 0 }])!.length).toBeLessThan(5000);
  });

  it('refuses values that cost too much, also under not', () => {
    const deep = (levels) => JSON.parse('['.repeat(levels) + ']'.repeat(levels));
    expect(errorOf({}, deep(101))).toBe('The value is nested more than 100 levels deep');
    const doubling = { allOf: [{ items: { $ref: '#' } }, { items: { $ref: '#' } }] };
    expect(errorOf(doubling, deep(60))).toBe('The value is too large to check against the schema');
    expect(errorOf({ not: { pattern: '^(?=a)(a+)+$' } }, `${'a'.repeat(60)}!`)).toContain('takes too long to match');
  });

  it.each([
    [{ $ref: '#' }, 'circle'],
    [{ $ref: '#/nothing' }, 'leads nowhere'],
    [{ $ref: 'other.json' }, 'leads nowhere'],
    [{ pattern: '(' }, 'not a regular expression'],
  ])('blames the provider for %j', (schema, cause) => {
    expect(failureOf(() => errorOf(schema, 'a'))).toEqual({
      reason: 'InvalidProvider',
      message: expect.stringContaining(cause),
    });
  });
});
