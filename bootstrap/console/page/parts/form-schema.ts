// Turns parameters into a schema for the form generator, and the form's data back into values. A parameter that has no
// fixed shape, as with `oneOf` or a free-form map, is typed as JSON.
import type { RJSFSchema, UiSchema } from '@rjsf/utils';
import { isObject, type Json, type JsonObject } from '../../../../protocols/json/value.js';
import type { PublishedParameter } from '../../wire.js';
import { Refused } from '../api.js';

const OPEN_KEYWORDS = ['oneOf', 'anyOf', 'allOf', 'not', 'if', 'dependencies', '$ref', 'additionalProperties'];
const SCALARS = ['string', 'integer', 'number', 'boolean'];

function hasFixedShape(schema: Json | undefined): boolean {
  if (!isObject(schema) || OPEN_KEYWORDS.some((keyword) => schema[keyword])) return false;
  if (schema.type === 'array') return hasFixedShape(schema.items);
  if (schema.type === 'object')
    return isObject(schema.properties) && Object.values(schema.properties).every(hasFixedShape);
  return SCALARS.includes(schema.type as string);
}

/** Without a type, a parameter is taken to be like its default or its choices, or else text. */
function schemaOf({ schema = {}, default: example }: PublishedParameter): JsonObject {
  const sample = example ?? (Array.isArray(schema.enum) ? schema.enum[0] : undefined);
  return { type: sample === undefined ? (schema.properties ? 'object' : 'string') : typeof sample, ...schema };
}

const isJson = (parameter: PublishedParameter): boolean => !hasFixedShape(schemaOf(parameter));

export function formOf(parameters: readonly PublishedParameter[]): { schema: RJSFSchema; uiSchema: UiSchema } {
  const properties = parameters.map((parameter) => {
    const schema = schemaOf(parameter);
    const { title = parameter.name, description } = schema;
    const asJson = { type: 'string', title, description: [description, 'Written as JSON.'].filter(Boolean).join(' ') };
    return [parameter.name, isJson(parameter) ? asJson : { ...schema, title }];
  });
  const widgets = parameters.filter(isJson).map(({ name }) => [name, { 'ui:widget': 'textarea' }]);
  const required = parameters.filter((parameter) => parameter.required).map(({ name }) => name);
  return {
    schema: { type: 'object', required, properties: Object.fromEntries(properties) },
    uiSchema: Object.fromEntries(widgets),
  };
}

export function dataOf(parameters: readonly PublishedParameter[], values: JsonObject): JsonObject {
  const entries = parameters.flatMap((parameter) => {
    const isSwitch = parameter.required && schemaOf(parameter).type === 'boolean';
    const given = Object.hasOwn(values, parameter.name) ? values[parameter.name] : undefined;
    const value = given ?? parameter.default ?? (isSwitch ? false : undefined);
    return value === undefined ? [] : [[parameter.name, isJson(parameter) ? JSON.stringify(value, null, 2) : value]];
  });
  return Object.fromEntries(entries);
}

/** A field that was left empty gives no value. */
export function valuesOf(parameters: readonly PublishedParameter[], data: JsonObject): JsonObject {
  const entries = parameters.flatMap((parameter) => {
    const { name } = parameter;
    const value = Object.hasOwn(data, name) ? data[name] : undefined;
    if (value === undefined || value === '') return [];
    try {
      return [[name, isJson(parameter) ? JSON.parse(value as string) : value]];
    } catch (error) {
      throw new Refused(0, { message: `Please correct ${name}.`, faults: { [name]: (error as Error).message } });
    }
  });
  return Object.fromEntries(entries);
}
