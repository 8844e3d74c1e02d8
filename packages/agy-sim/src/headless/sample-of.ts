import type { Json } from '../script/steps.ts';

/** A value that fits a plain JSON schema, with `text` for every string. */
export function sampleOf(schema: Json, text: string): unknown {
  if (Array.isArray(schema.enum)) return schema.enum[0];
  switch (schema.type) {
    case 'object': {
      const properties = Object.entries((schema.properties ?? {}) as Record<string, Json>);
      return Object.fromEntries(properties.map(([name, property]) => [name, sampleOf(property, text)]));
    }
    case 'array':
      return [sampleOf((schema.items ?? {}) as Json, text)];
    case 'integer':
    case 'number':
      return schema.minimum ?? 1;
    case 'boolean':
      return true;
    default:
      return schema.const ?? text;
  }
}
