import { sha256 } from '../text/sha256.ts';
import { plainSchema } from './plain-schema.ts';

/** One of the caller's own tools. */
export interface HostTool {
  name: string;
  description?: string;
  inputSchema: unknown;
}

/** agy shows our tools to the model as `mcp_<server>_<tool>`. */
export const serverName = 'agyrelay';
export const resultTool = 'get_result';
export const moreTools = 'more_tools';

/** agy's loaded tools share 20,000 tokens, at three bytes each, and it silently drops the largest. */
const budgetBytes = 54_000;
const longestName = 64 - `mcp_${serverName}_`.length;

type Definition = HostTool & { inputSchema: object };

const resultToolDefinition: Definition = {
  name: resultTool,
  description: 'Waits for a tool call that is still running, or reads the next page of a long result.',
  inputSchema: { type: 'object', properties: { id: { type: 'string' }, page: { type: 'integer' } }, required: ['id'] },
};

const moreToolsDefinition = (names: string[]): Definition => ({
  name: moreTools,
  description: `Gives access to these further tools: ${names.join(', ')}. Call it with a name alone to read how that tool is used, and then with its arguments as JSON.`,
  inputSchema: {
    type: 'object',
    properties: { name: { type: 'string' }, arguments: { type: 'string' } },
    required: ['name'],
  },
});

/** The caller's tools, as agy can take them. */
export class ToolList {
  readonly definitions: (Definition & { _meta: object })[];
  /** The tools that do not fit agy's budget. The model reaches them through one that does. */
  readonly unloaded: HostTool[] = [];
  private readonly hostNames = new Map<string, string>();

  /** Lists with the same `fingerprint` are the same. */
  constructor(
    tools: HostTool[],
    readonly fingerprint: string,
  ) {
    const sized = tools.map((tool) => {
      const definition = {
        name: safeName(tool.name),
        description: tool.description,
        inputSchema: plainSchema(tool.inputSchema),
      };
      return { tool, definition, bytes: Buffer.byteLength(JSON.stringify(definition)) };
    });
    const loaded: Definition[] = [resultToolDefinition];
    // Each name takes room either way, and each loaded tool has its mark.
    let spent = tools.reduce((sum, { name }) => sum + name.length + 2, 0);
    for (const { tool, definition, bytes } of sized.sort((a, b) => a.bytes - b.bytes)) {
      spent += bytes + 50;
      if (spent > budgetBytes) this.unloaded.push(tool);
      else loaded.push(definition);
      this.hostNames.set(definition.name, tool.name);
    }
    if (this.unloaded.length > 0) loaded.push(moreToolsDefinition(this.unloaded.map(({ name }) => name)));
    this.definitions = loaded.map((definition) => ({ ...definition, _meta: { 'antigravity/alwaysLoad': true } }));
  }

  hostName(name: string): string | undefined {
    return this.hostNames.get(name);
  }

  /** Whether one of agy's steps calls a tool of this list. Exact, since such a step is let through unasked. */
  isCalledBy(step: string, input: Record<string, unknown>): boolean {
    if (step === 'call_mcp_tool') return input.ServerName === serverName;
    return this.definitions.some(({ name }) => step === `mcp_${serverName}_${name}`);
  }
}

function safeName(name: string): string {
  if (/^[\w-]+$/.test(name) && name.length <= longestName && name !== resultTool && name !== moreTools) return name;
  const mark = sha256(name).slice(0, 6);
  return `${name.replace(/[^\w-]/g, '_').slice(0, longestName - 7)}_${mark}`;
}
