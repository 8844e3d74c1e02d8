import { expect } from 'vitest';
import type { Message } from './acp-client.ts';
import { RECORDED_COMMANDS, shape } from './recordings.ts';

/** The same messages in the same order and shapes, with usage that adds up in the same way. */
export function expectTurn(ours: Message[], theirs: Message[], part?: 'tail'): void {
  // With workers, agy's front process sorts the keys of the requests that it passes on.
  const shapes = (lines: Message[]) => lines.filter(isOfTurn).map(({ id, ...rest }) => [typeof id, shape(rest)]);
  expect(shapes(ours).slice(part ? -shapes(theirs).length : 0)).toEqual(shapes(theirs));

  for (const lines of part ? [ours] : [ours, theirs]) {
    let used = 0;
    for (const { params, result } of lines) {
      used += params?.update?.used ?? 0;
      if (!result?.usage) continue;
      const { inputTokens = 0, cachedReadTokens = 0, outputTokens = 0, totalTokens } = result.usage;
      expect(totalTokens).toEqual(used);
      expect(totalTokens).toEqual(inputTokens + cachedReadTokens + outputTokens);
      used = 0;
    }
  }
}

/** The exact text of each message, but for ids and the project's folder. */
export function verbatim(messages: unknown[], cwd = '/project'): string[] {
  return messages.map((message) =>
    JSON.stringify(message, function (this: Message, key, value) {
      if (key === 'id' && this === message) return undefined;
      if (key === 'availableCommands') return value.slice(0, RECORDED_COMMANDS);
      return key === 'sessionId' || key === 'toolCallId' ? 'id' : value;
    }).replaceAll(cwd, '/project'),
  );
}

export function isSetUpReply({ result }: Message): boolean {
  return result !== undefined && !result.stopReason;
}

export function isAnnouncement({ params }: Message): boolean {
  return params?.update?.used === 0 || /^(available_commands|config_option)/.test(params?.update?.sessionUpdate ?? '');
}

export function isOfTurn(message: Message): boolean {
  return !isSetUpReply(message) && !isAnnouncement(message);
}

/** The title comes from a request of its own, at any point of the turn or not at all. */
export function withoutTitle(lines: Message[]): Message[] {
  return lines.filter(({ params }) => params?.update?.sessionUpdate !== 'session_info_update');
}
