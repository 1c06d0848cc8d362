// Fields as zod describes them, with what a CRD should say of each, and a value that fits.
import { z } from 'zod';

const ANYTHING = { 'x-kubernetes-preserve-unknown-fields': true };
const text = { type: 'string' };
const tree: z.ZodType = z.object({ children: z.array(z.lazy(() => tree)) });

export const FIELDS: Record<string, [schema: z.ZodType, crd: object, value: unknown]> = {
  described: [z.string().min(1).describe('A name'), { ...text, minLength: 1, description: 'A name' }, 'a'],
  positive: [z.int().positive().default(2), { type: 'integer', default: 2, minimum: 0, exclusiveMinimum: true }, 1],
  choice: [z.enum(['a', 'b']), { ...text, enum: ['a', 'b'] }, 'b'],
  literals: [z.union([z.literal('a'), z.literal('b')]), { ...text, enum: ['a', 'b'] }, 'a'],
  nullable: [z.string().nullable(), { ...text, nullable: true }, null],
  nullableChoice: [z.enum(['a', 'b']).nullable(), { ...text, nullable: true }, null],
  port: [z.union([z.int(), z.string()]), { 'x-kubernetes-int-or-string': true }, 'http'],
  map: [z.record(z.string(), z.string()), { type: 'object', additionalProperties: text }, { a: 'b' }],
  free: [z.record(z.string(), z.unknown()), { type: 'object', properties: {}, ...ANYTHING }, { a: { b: 1 } }],
  strict: [z.strictObject({ a: z.string() }), { type: 'object', properties: { a: text }, required: ['a'] }, { a: '' }],
  loose: [
    z.looseObject({ a: z.string().optional() }),
    { type: 'object', properties: { a: text }, ...ANYTHING },
    { b: 1 },
  ],
  unknown: [z.unknown(), ANYTHING, [1]],
  tuple: [z.tuple([z.string(), z.int()]), { type: 'array', items: ANYTHING, minItems: 2, maxItems: 2 }, ['a', 1]],
  shapes: [z.union([z.object({ a: z.int() }), z.object({ b: z.int() })]), { type: 'object', ...ANYTHING }, { b: 1 }],
  pattern: [z.string().regex(/^[a-z]+$/), { ...text, pattern: '^[a-z]+$' }, 'a'],
  anyCase: [
    z
      .string()
      .regex(/^[a-z]+$/i)
      .min(1)
      .optional(),
    { ...text, minLength: 1 },
    'A',
  ],
  anyLine: [z.string().regex(/^b$/m), text, 'a\nb'],
  lookahead: [z.string().regex(/^(?!kube-)/), text, 'a'],
  tree: [
    tree,
    { type: 'object', properties: { children: { type: 'array', items: ANYTHING } }, required: ['children'] },
    { children: [{ children: [] }] },
  ],
};

export const EVERY_FIELD = z.object(
  Object.fromEntries(Object.entries(FIELDS).map(([name, [schema]]) => [name, schema])),
);
