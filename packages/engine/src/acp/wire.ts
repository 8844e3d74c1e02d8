// The parts of agy's ACP messages that we use.
import * as z from 'zod/mini';
import { count, lenient, text } from '../text/lenient.ts';

const tierMeta = lenient(z.object({ antigravity: z.object({ tier: z.object({ name: text, id: text }) }) }));
const configOption = z.object({
  id: text,
  category: text,
  currentValue: text,
  options: lenient(z.array(z.object({ value: z.string() }))),
});
export type ConfigOption = z.infer<typeof configOption>;
const configOptions = lenient(z.array(configOption));
const flag = lenient(z.boolean());
const present = lenient(z.object({}));

export const initialized = z.object({
  agentCapabilities: lenient(
    z.object({
      loadSession: flag,
      promptCapabilities: lenient(z.object({ image: flag })),
      sessionCapabilities: lenient(z.object({ resume: present, close: present })),
      _meta: lenient(z.object({ antigravity: z.object({ systemPrompt: z.object({ append: flag }) }) })),
    }),
  ),
  authMethods: lenient(z.array(z.object({ id: z.string() }))),
});

export const configReply = z.object({ configOptions });

export const authenticated = z.object({ _meta: tierMeta });

export const openedSession = z.object({
  sessionId: text,
  models: lenient(
    z.object({ availableModels: z.array(z.object({ modelId: z.string(), name: z.string() })), currentModelId: text }),
  ),
  modes: lenient(z.object({ currentModeId: text, availableModes: lenient(z.array(z.object({ id: text }))) })),
  configOptions,
  _meta: tierMeta,
});
export type OpenedSession = z.infer<typeof openedSession>;

export const promptReply = z.object({
  stopReason: z.string(),
  usage: lenient(
    z.object({
      inputTokens: count,
      outputTokens: count,
      cachedReadTokens: count,
      cachedWriteTokens: count,
      thoughtTokens: count,
    }),
  ),
});
export type PromptReply = z.infer<typeof promptReply>;

export const toolCall = z.object({
  toolCallId: z.string(),
  name: text,
  title: text,
  kind: text,
  status: text,
  locations: lenient(z.array(z.object({ path: z.string() }))),
  rawInput: lenient(z.record(z.string(), z.unknown())),
  rawOutput: lenient(z.union([z.string(), z.object({ output: text, exit_code: lenient(z.number()) })])),
  content: lenient(
    z.array(z.object({ type: text, path: text, oldText: text, newText: text, content: lenient(z.object({ text })) })),
  ),
});
export type ToolCall = z.infer<typeof toolCall>;

export const sessionNews = z.object({
  sessionUpdate: z.string(),
  used: count,
  size: count,
  title: text,
  currentModeId: text,
  configOptions,
  availableCommands: lenient(z.array(z.object({ name: z.string(), description: lenient(z.string()) }))),
});
export type SessionNews = z.infer<typeof sessionNews>;

export const permissionRequest = z.object({
  sessionId: z.string(),
  toolCall,
  options: z.array(z.object({ optionId: z.string(), kind: z.string() })),
});
export type PermissionParams = z.infer<typeof permissionRequest>;

const choices = lenient(z.array(z.object({ const: z.string(), title: text })));

export const questionForm = z.object({
  sessionId: z.string(),
  requestedSchema: z.object({
    properties: z.record(
      z.string(),
      z.object({
        type: text,
        title: text,
        oneOf: choices,
        items: lenient(z.object({ anyOf: choices, oneOf: choices })),
      }),
    ),
  }),
});
export type QuestionParams = z.infer<typeof questionForm>;

/** Checked by hand where it is used: a schema would be most of the cost of a text chunk. */
export interface Update {
  sessionUpdate?: unknown;
  content?: { text?: unknown } | null;
}
