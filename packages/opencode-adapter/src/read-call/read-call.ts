import type { LanguageModelV3CallOptions, LanguageModelV3Prompt } from '@ai-sdk/provider';
import { normalizeHeaders } from '@ai-sdk/provider-utils';
import type { AgyCallOptions, Options } from '@opencode-agy/chat';
import { familyOf } from '@opencode-agy/engine';
import type { CallFacts, Host } from '../host.ts';
import { withPlainFiles } from './plain-files.ts';

/** One `doStream` call, with what the hosts scatter over headers, options and the system text gathered. */
export interface Call extends CallFacts {
  /** `aside` is a one-off question about the chat, which must not enter it. */
  kind: 'chat' | 'title' | 'compaction' | 'aside';
  /** Undefined outside OpenCode. */
  hostVersion?: 1 | 2;
  sessionId?: string;
  isSubagent: boolean;
  agent?: string;
  planMode: boolean;
  /** `<model>` or `<account>/<model>`, with the variant applied. */
  modelId: string;
  /** The effort that AI SDK 7 asks for. */
  reasoning?: string;
  /** `providerOptions.agy`, unchecked. Undefined in OpenCode, which copies all of the provider's options into it. */
  callOptions?: object;
  directory: string;
  worktree: string;
  system: string;
  prompt: LanguageModelV3Prompt;
  tools: NonNullable<LanguageModelV3CallOptions['tools']>;
  mayCallTools: boolean;
  jsonSchema?: object;
}

type CallSettings = AgyCallOptions & { facts?: CallFacts };
type CallOptions = LanguageModelV3CallOptions & { reasoning?: string };

export function readCall(modelId: string, request: CallOptions, options: Options, host?: Host): Call {
  const { prompt, tools = [], responseFormat, reasoning } = request;
  const headers = normalizeHeaders(request.headers);
  const settings: CallSettings = request.providerOptions?.agy ?? {};
  const major = /^opencode\/(?:[\w-]+\/)?(\d+)/.exec(headers['user-agent'] ?? '')?.[1];
  const hostVersion = host?.version ?? (major === undefined ? undefined : major === '1' ? 1 : 2);
  const system = prompt.flatMap((message) => (message.role === 'system' ? message.content : [])).join('\n\n');
  const stated = (label: string): string | undefined =>
    hostVersion && new RegExp(`^ *${label}: (.+)$`, 'm').exec(system.slice(Math.max(0, system.indexOf('<env>'))))?.[1];
  const directory = host?.directory ?? stated('Working directory') ?? options.directory ?? process.cwd();
  const agent = headers['x-agy-agent'];
  const effort = reasoning === 'provider-default' ? undefined : reasoning;
  const ownVariant = effort && options.models[modelId]?.variants?.[effort] && !settings.variant ? effort : undefined;
  return {
    ...settings.facts,
    kind: hostVersion ? kindOf(headers['x-agy-kind'] ?? agent, system, prompt) : 'chat',
    hostVersion,
    // In a fork or a subagent of OpenCode 2, the other session headers name the original.
    sessionId:
      headers['x-opencode-session-id'] ??
      settings.sessionId ??
      headers['x-session-id'] ??
      headers['x-session-affinity'],
    isSubagent: 'x-opencode-parent-session-id' in headers || 'x-parent-session-id' in headers,
    agent,
    planMode: agent === undefined ? hostVersion !== undefined && remindsOfPlan(prompt) : agent === 'plan',
    modelId: withVariant(modelId, { variant: ownVariant, ...settings }, options),
    reasoning: ownVariant ? undefined : effort,
    callOptions: hostVersion ? undefined : settings,
    directory,
    worktree: host?.worktree ?? stated('Workspace root folder') ?? directory,
    system,
    prompt: hostVersion ? prompt : withPlainFiles(prompt),
    tools,
    mayCallTools: request.toolChoice?.type !== 'none',
    jsonSchema: schemaOf(responseFormat),
  };
}

/** With no schema, any JSON value will do. The output's name and description are for the model to read. */
function schemaOf(format: CallOptions['responseFormat']): object | undefined {
  if (format?.type !== 'json') return undefined;
  const { schema, name, description } = format;
  const descriptions = [description, schema?.description].filter(Boolean).join('\n');
  return { ...(name && { title: name }), ...schema, ...(descriptions && { description: descriptions }) };
}

export function withVariant(modelId: string, { agyModelId, variant }: CallSettings, options: Options): string {
  const chosen = agyModelId ?? (variant && options.models[modelId]?.variants?.[variant]?.agyModelId);
  if (chosen) return modelId.slice(0, modelId.indexOf('/') + 1) + chosen;
  return variant ? `${familyOf(modelId)}-${variant}` : modelId;
}

/** Without the plugin there is no label, and only the host's wording tells a side call from a turn. */
function kindOf(label: string | undefined, system: string, prompt: LanguageModelV3Prompt): Call['kind'] {
  if (label === 'title' || label === 'compaction') return label;
  if (label === 'generate') return 'aside';
  if (label !== undefined) return 'chat';
  if (/^You (are a title generator|name conversations)/.test(system)) return 'title';
  const summarises =
    system.startsWith('You are a context summarization agent') ||
    userTexts(prompt.slice(-1))[0]?.startsWith('You MUST summarize');
  return summarises ? 'compaction' : 'chat';
}

function remindsOfPlan(prompt: LanguageModelV3Prompt): boolean {
  const reminder = userTexts(prompt).findLast((text) => text.startsWith('<system-reminder>') && /plan/i.test(text));
  return /Plan mode ACTIVE|You are in Plan mode|Plan mode is active/.test(reminder ?? '');
}

export const userTexts = (prompt: LanguageModelV3Prompt): string[] =>
  prompt.flatMap((message) =>
    message.role === 'user' ? message.content.flatMap((part) => (part.type === 'text' ? part.text : [])) : [],
  );
