/** One vendor's HTTP API, as far as the hosts use it. */
export interface Protocol {
  /** The package that `opencode.json` names for it. */
  npm: string;
  path: RegExp;
  /** Throws where the real API answers with status 400. */
  read(body: never): OtherRequest;
  /** The data of the events that stream this answer. */
  events(step: OtherStep): (object | string)[];
}

export interface OtherRequest {
  /** Each result of a call is a message of the role `tool`. */
  messages: OtherMessage[];
  tools: string[];
  /** The required parameters of each tool. */
  required: Record<string, string[] | undefined>;
}

export interface OtherMessage {
  role: string;
  text: string;
  calls?: Call[];
}

/** A final text, a tool call, or several calls in parallel. */
export type OtherStep = string | Call | Call[];

export interface Call {
  tool: string;
  input: object;
}

export type Content = string | { text?: string }[] | null | undefined;

export const textOf = (content: Content): string =>
  Array.isArray(content) ? content.flatMap((part) => part.text ?? []).join('\n') : (content ?? '');

export function insist(condition: unknown, complaint: string): asserts condition {
  if (!condition) throw new Error(complaint);
}

export function readCall(tool: string, input: unknown): Call {
  insist(/^[\w-]{1,64}$/.test(tool), `"${tool}" is not a valid name for a tool.`);
  insist(typeof input === 'object' && input !== null, `The arguments of ${tool} are not an object.`);
  return { tool, input };
}

export function readTools(tools: { name: string; schema?: { required?: string[] } }[]): Omit<OtherRequest, 'messages'> {
  return {
    tools: tools.map(({ name }) => name),
    required: Object.fromEntries(tools.map(({ name, schema }) => [name, schema?.required])),
  };
}

export function onlyText(step: OtherStep): string {
  insist(typeof step === 'string', 'Only the OpenAI-compatible stand-in can make calls.');
  return step;
}
