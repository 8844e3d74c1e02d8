import type { PluginInput } from '@opencode-ai/plugin';
import type { Stored } from './messages.ts';

/** A command such as `/review` runs in a child chat, like a model's subagent. But a person typed it. */
export class TypedSubtasks {
  /** By the parent's session id. */
  private readonly prompts = new Map<string, string>();

  constructor(private readonly client: PluginInput['client']) {}

  onCommand(sessionID: string, parts: Stored[number]['parts']): void {
    for (const part of parts) if (part.type === 'subtask') this.prompts.set(sessionID, part.prompt.trim());
  }

  onIdle(sessionID: string): void {
    this.prompts.delete(sessionID);
  }

  /** Whether a chat's new message is such a command. It says so once. */
  async isTyped(id: string, text: string): Promise<boolean> {
    if (this.prompts.size === 0) return false;
    const parentID = (await this.client.session.get({ path: { id } })).data?.parentID ?? '';
    const prompt = this.prompts.get(parentID);
    return prompt !== undefined && text.includes(prompt) && this.prompts.delete(parentID);
  }
}
