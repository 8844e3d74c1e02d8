import type { PluginInput, ToolContext } from '@opencode-ai/plugin';
import { writePart } from './messages.ts';

/**
 * The card of a tool that is running. `context.metadata` does nothing for a plugin's tool, and the TUI shows only a
 * card's input, so what is to be seen goes into the stored input for as long as the tool runs.
 */
export class RunningCall {
  private shown: Record<string, string | undefined> = {};
  private prompt: Record<string, string> | undefined;
  private writing: Promise<unknown> = Promise.resolve();
  private isQueued = false;

  constructor(
    private readonly client: PluginInput['client'],
    private readonly context: ToolContext & { callID?: string },
    private readonly args: object,
  ) {}

  /** Undefined takes a value away again. Changes that come faster than they can be stored are merged. */
  async show(changes: { progress?: string }): Promise<void> {
    this.shown = { ...this.shown, ...changes };
    if (!this.isQueued) this.writing = this.writing.then(() => this.write()).catch(() => {});
    this.isQueued = true;
    await this.writing;
  }

  /** A permission prompt takes what it shows from the input too. */
  async showPrompt(input?: Record<string, string>): Promise<void> {
    this.prompt = input;
    await this.show({});
  }

  /** The model must find its call in the history as it made it. */
  async restore(): Promise<void> {
    if (Object.keys(this.shown).length > 0) await this.show({ progress: undefined });
  }

  private async write(): Promise<void> {
    this.isQueued = false;
    const { sessionID: id, messageID, callID, abort } = this.context;
    const { data } = await this.client.session.message({ path: { id, messageID } });
    const part = data?.parts.find((candidate) => candidate.type === 'tool' && candidate.callID === callID);
    // After Stop the host closes the card, and a write could open it again.
    if (part?.type !== 'tool' || part.state.status !== 'running' || abort.aborted) return;
    const input = { ...this.args, ...this.shown, ...this.prompt };
    await writePart(this.client, { ...part, state: { ...part.state, title: this.shown.progress, input } });
  }
}
