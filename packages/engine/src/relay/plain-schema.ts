type Schema = Record<string, unknown>;

const kept = [
  'type',
  'enum',
  'required',
  'nullable',
  'pattern',
  'minimum',
  'maximum',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
];
const handled = ['description', 'properties', 'items', 'title', '$schema', '$id', '$defs', 'definitions', '$comment'];
const maxExpansions = 200;

/**
 * A JSON Schema in the subset that agy passes to its models: no references, unions or tuples. What the subset cannot
 * say is added to the description, so the model still knows of it.
 */
export function plainSchema(root: unknown): Schema {
  let expansions = 0;

  function convert(given: unknown, within: string[]): Schema {
    const { $ref, allOf, anyOf, oneOf, ...own } = isSchema(given) ? given : {};
    if (typeof $ref === 'string') {
      const isEndless = within.includes($ref) || ++expansions > maxExpansions;
      if (isEndless)
        return noted({ type: 'object', description: own.description }, `Same shape as ${$ref.split('/').at(-1)}.`);
      return convert(
        { ...resolve(root, $ref), ...own, ...(allOf || anyOf || oneOf ? { allOf: [{ allOf, anyOf, oneOf }] } : {}) },
        [...within, $ref],
      );
    }
    const each = (list: unknown): Schema[] => (Array.isArray(list) ? list.map((item) => convert(item, within)) : []);
    const choices = [...each(anyOf), ...each(oneOf)];
    return [...each(allOf), ...(choices.length > 0 ? [union(choices)] : [])].reduce(merge, convertOwn(own, within));
  }

  function convertOwn({ prefixItems, ...schema }: Schema, within: string[]): Schema {
    const { const: only, type, items, properties } = schema;
    const result: Schema = Object.fromEntries(
      Object.entries(schema).filter(([key]) => kept.includes(key) || key === 'description'),
    );
    const rest = Object.fromEntries(
      Object.entries(schema).filter(([key]) => !kept.includes(key) && !handled.includes(key)),
    );
    if (typeof only === 'string') Object.assign(result, { type: 'string', enum: [only] });
    else if (only !== undefined) result.type ??= only === null ? 'null' : typeof only;
    if (typeof only === 'string' || rest.additionalProperties === false)
      for (const key of typeof only === 'string' ? ['const'] : ['additionalProperties']) delete rest[key];
    if (isSchema(properties))
      result.properties = Object.fromEntries(
        Object.entries(properties).map(([key, value]) => [key, convert(value, within)]),
      );
    if (rest.additionalProperties instanceof Object)
      rest.additionalProperties = convert(rest.additionalProperties, within);
    const tuple = prefixItems ?? items;
    if (Array.isArray(tuple)) {
      rest.itemsInOrder = tuple.map((item) => convert(item, within));
      result.items = { ...union(rest.itemsInOrder as Schema[]), description: undefined };
    } else if (type === 'array' || items) result.items = convert(items, within);
    const plain = Object.keys(rest).length > 0 ? noted(result, `Also: ${JSON.stringify(rest)}`) : result;
    return Array.isArray(type)
      ? merge({ ...plain, type: undefined }, union(type.map((name) => ({ type: name }))))
      : plain;
  }

  return JSON.parse(JSON.stringify({ properties: {}, ...convert(root, ['#']), type: 'object' }));
}

function union(all: Schema[]): Schema {
  const choices = all.filter((choice) => choice.type !== 'null');
  const [first = {}] = choices;
  const nullable = choices.length < all.length ? { nullable: true } : {};
  if (choices.length <= 1) return { ...first, ...nullable };
  const types = new Set(choices.map((choice) => choice.type));
  if (types.size === 1 && choices.every((choice) => choice.enum)) {
    return { type: first.type, enum: [...new Set(choices.flatMap((choice) => choice.enum))], ...nullable };
  }
  const widest: Schema = { type: types.size === 1 ? first.type : undefined, ...nullable };
  if (widest.type === 'array') widest.items = union(choices.map((choice) => choice.items as Schema));
  if (widest.type === 'object') {
    const fields = choices.map((choice) => (choice.properties ?? {}) as Record<string, Schema>);
    const keys = [...new Set(fields.flatMap(Object.keys))];
    const variants = (key: string): Schema[] => [
      ...new Map<string, Schema>(
        fields
          .map((field) => field[key])
          .filter(isSchema)
          .map((one) => [JSON.stringify(one), one]),
      ).values(),
    ];
    widest.properties = Object.fromEntries(keys.map((key) => [key, union(variants(key))]));
    widest.required = keys.filter((key) => choices.every((choice) => requiredOf(choice).includes(key)));
  }
  return noted(widest, `Must match one of: ${JSON.stringify(choices)}`);
}

function merge(a: Schema, b: Schema): Schema {
  const required = [...new Set([...requiredOf(a), ...requiredOf(b)])];
  return {
    ...a,
    ...b,
    description: noted(a, b.description).description,
    properties: a.properties || b.properties ? { ...(a.properties as Schema), ...(b.properties as Schema) } : undefined,
    required: required.length > 0 ? required : undefined,
  };
}

function resolve(root: unknown, reference: string): Schema {
  const steps = reference
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
  const target = steps.reduce((node, step) => (node as Schema | undefined)?.[step], root);
  return isSchema(target) && reference.startsWith('#') ? target : { description: `As defined at ${reference}.` };
}

const noted = (schema: Schema, note: unknown): Schema => ({
  ...schema,
  description: [schema.description, note].filter(Boolean).join(' ') || undefined,
});
const requiredOf = ({ required }: Schema): unknown[] => (Array.isArray(required) ? required : []);
const isSchema = (value: unknown): value is Schema =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
