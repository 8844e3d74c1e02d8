import { Ajv, type ErrorObject } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';

/** What is wrong with a value. Empty if it fits. */
export type Check = (value: unknown) => string[];

/** Throws if the schema cannot be used. */
export function compileSchema(schema: object): Check {
  const { $schema = '', ...rules } = schema as { $schema?: string };
  // A schema that names no draft is in 2020-12 only if it has that draft's keyword for tuples.
  const isNew = $schema ? !/draft-0\d/.test($schema) : JSON.stringify(rules).includes('"prefixItems"');
  const Validator = isNew ? Ajv2020 : Ajv;
  const validate = new Validator({
    // Callers add keywords and formats of their own, which JSON Schema counts as notes.
    strict: false,
    validateFormats: false,
    validateSchema: false,
    meta: false,
    allErrors: true,
    ownProperties: true,
    // Or 0.07 would be no multiple of 0.01.
    multipleOfPrecision: 9,
    logger: false,
    code: { regExp: Object.assign(toRegExp, { code: 'toRegExp' }) },
  }).compile(rules);
  return (value) => (validate(value) ? [] : (validate.errors ?? []).map(describe));
}

/** A pattern that came from a JavaScript literal has lost its flags, and many are valid only without `u`. */
function toRegExp(pattern: string): RegExp {
  try {
    return new RegExp(pattern, 'u');
  } catch {
    return new RegExp(pattern);
  }
}

function describe({ instancePath, message, params }: ErrorObject): string {
  const named = params.additionalProperty ?? params.allowedValues ?? params.allowedValue;
  return `${instancePath || 'the value'} ${message}${named === undefined ? '' : ` (${JSON.stringify(named)})`}`;
}
