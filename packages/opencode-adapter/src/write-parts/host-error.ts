import { APICallError } from '@ai-sdk/provider';
import type { AgyError } from '@opencode-agy/engine';

// A piece of each pattern on which OpenCode 1 or 2 sends the prompt again, or compacts and then does.
const triggers = [
  '429|50[0234]|524|rate.?(limit|increased)|too.?(many|long|large)|overloaded|service.unavailable|resource.exhausted',
  '(internal|server|returned|network).error|terminated|fetch failed|failed to fetch|upstream connect|socket ',
  'connection (error|refused|lost)|reset before|getaddrinfo|enotfound|eai_again|econn|etimedout',
  '(request|response|connection|network|stream|read) time|try your request|try again (later|in)|at capacity',
  'exceed|context.(length|window)|maximum prompt|input length|length of the|tokens in request',
];
const beforeTrigger = new RegExp(`(?=${triggers.join('|')}).`, 'gi');

/** An error that neither the AI SDK nor a host retries. The typed AgyError is its `cause`. */
export function toHostError(error: AgyError, inOpenCode: boolean): APICallError {
  return new APICallError({
    // A word joiner cannot be seen, and keeps agy's own explanation from matching.
    message: inOpenCode ? error.message.replace(beforeTrigger, '$&\u2060') : error.message,
    url: 'agy://local',
    requestBodyValues: {},
    statusCode: 400,
    responseHeaders: { 'x-should-retry': 'false' },
    isRetryable: false,
    cause: error,
  });
}
