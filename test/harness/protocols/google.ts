import { insist, type OtherMessage, onlyText, type Protocol, readCall, readTools, textOf } from './protocol.ts';

interface Part {
  text?: string;
  functionCall?: { name: string; args?: object };
  functionResponse?: { name: string; response: { content?: unknown } };
}

interface Turn {
  role: string;
  parts: Part[];
}

interface Body {
  systemInstruction?: { parts: Part[] };
  contents: Turn[];
  tools?: { functionDeclarations?: { name: string; parameters?: { required?: string[] } }[] }[];
}

export const google: Protocol = {
  npm: '@ai-sdk/google',
  path: /:streamGenerateContent/,
  read({ systemInstruction, contents, tools = [] }: Body) {
    check(contents);
    const declared = tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations);
    return {
      messages: [
        { role: 'system', text: textOf(systemInstruction?.parts) },
        ...contents.flatMap(({ role, parts }) => parts.map((part) => readPart(role, part))),
      ],
      ...readTools(declared.map(({ name, parameters }) => ({ name, schema: parameters }))),
    };
  },
  events: (step) => [
    {
      candidates: [{ content: { role: 'model', parts: [{ text: onlyText(step) }] }, finishReason: 'STOP' }],
      usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 },
    },
  ],
};

function check(contents: Turn[]): void {
  const names = (turn: Turn | undefined, kind: 'functionCall' | 'functionResponse') =>
    (turn?.parts ?? []).flatMap((part) => part[kind]?.name ?? []).join();
  insist(contents.at(-1)?.role === 'user', 'The request must end with a turn of the user.');
  for (const [place, turn] of contents.entries()) {
    const before = contents[place - 1];
    insist(turn.parts.length > 0, 'A turn has no parts.');
    insist(
      names(turn, 'functionResponse') === names(before, 'functionCall'),
      'A turn must have one function response for each function call of the turn before it.',
    );
    insist(
      !names(turn, 'functionCall') || before?.role === 'user',
      'A function call must come right after a turn of the user or a function response.',
    );
  }
}

function readPart(role: string, { text, functionCall, functionResponse }: Part): OtherMessage {
  if (functionCall)
    return { role: 'assistant', text: '', calls: [readCall(functionCall.name, functionCall.args ?? {})] };
  if (functionResponse) {
    const { content = functionResponse.response } = functionResponse.response;
    return { role: 'tool', text: typeof content === 'string' ? content : JSON.stringify(content) };
  }
  insist(text, 'A part has no text and no other data.');
  return { role: role === 'model' ? 'assistant' : role, text };
}
