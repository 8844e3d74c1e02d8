import type { LanguageModelV3Message, LanguageModelV3ToolResultOutput } from '@ai-sdk/provider';
import type { AnswerPart, Part } from '@opencode-agy/chat';
import { permissionTool } from '../host.ts';
import { stepResults, withoutOwnLines } from '../write-parts/progress-lines.ts';

/** The messages that follow one of the user's, without what we wrote for the user's eyes alone. */
export function readAnswer(messages: LanguageModelV3Message[], inOpenCode: boolean): AnswerPart[] {
  // Not `flatMap`, which is several times slower: outside OpenCode each turn reads every answer.
  const answer: AnswerPart[] = [];
  for (const { role, content } of messages) {
    for (const part of typeof content === 'string' ? [] : content) {
      // After a model switch OpenCode 1 turns reasoning into text, our notices with it.
      if (part.type === 'text')
        answer.push({ type: 'text', text: inOpenCode ? withoutOwnLines(part.text) : part.text });
      if (part.type === 'reasoning') answer.push({ type: 'steps', text: stepResults(part.text) });
      if (!('toolName' in part) || part.toolName === permissionTool) continue;
      const name = part.toolName;
      answer.push(
        part.type === 'tool-call'
          ? { type: 'call', name, input: part.input, byAgy: part.providerExecuted === true }
          : { type: 'result', name, content: readOutput(part.output), byAgy: role === 'assistant' },
      );
    }
  }
  return answer;
}

export function readOutput(output: LanguageModelV3ToolResultOutput): Part[] {
  const text = (words: string): Part[] => [{ type: 'text', text: words }];
  if (output.type === 'execution-denied') return text(`The user denied this call. ${output.reason ?? ''}`);
  if (output.type !== 'content')
    return text(typeof output.value === 'string' ? output.value : JSON.stringify(output.value));
  return output.value.flatMap((part) => {
    if (part.type === 'text') return text(part.text);
    if ('data' in part) return { type: 'file', mediaType: part.mediaType, data: part.data };
    return text('url' in part ? part.url : '[a part that cannot be passed on]');
  });
}
