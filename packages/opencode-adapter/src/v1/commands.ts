import type { Config, PluginInput } from '@opencode-ai/plugin';
import { providerId } from '../host.ts';
import { agyCommands, type MenuCommand } from '../plugin/agy-commands.ts';
import type { Instance } from '../plugin/instance.ts';
import { type PluginCommand, pluginCommands, runCommand } from '../plugin/plugin-commands.ts';
import { readCommandLine } from './command-line.ts';
import type { Stored } from './messages.ts';

/** What the user had selected when they typed the command. */
export interface Selection {
  sessionID: string;
  agent: string;
  model: { providerID: string; modelID: string; variant?: string };
}

// No argument has this number. With `$ARGUMENTS` the host would run any !`command` that the task quotes.
const template = '$999999';

/** OpenCode 1 turns every command into a message to the model, and only a hook that throws prevents that. */
export class Commands {
  private readonly typed = new Map<string, { command: PluginCommand | MenuCommand; text: string }>();
  private ours: (PluginCommand | MenuCommand)[] = [];

  constructor(private readonly client: PluginInput['client']) {}

  /** A command of the user's own keeps its name. */
  register(config: Config, instance: Instance): void {
    this.ours = [...pluginCommands, ...agyCommands(instance)].filter(
      ({ name }) => (config.command?.[name]?.template ?? template) === template,
    );
    const entries = this.ours.map(({ name, description }) => [name, { description, template, subtask: false }]);
    config.command = { ...config.command, ...Object.fromEntries(entries) };
  }

  /** The command waits for its message, which is the first to tell whether the user is in plan mode. */
  onCommand(input: { command: string; sessionID: string; arguments: string }, parts: Stored[number]['parts']): void {
    const command = this.ours.find(({ name }) => name === input.command);
    if (command) this.typed.set(input.sessionID, { command, text: input.arguments });
    const [first] = parts;
    if (command && 'message' in command && first?.type === 'text') first.text = command.message(input.arguments);
  }

  async onMessage(instance: Instance, selection: Selection, parts: Stored[number]['parts']): Promise<void> {
    const { client } = this;
    const { sessionID: id, agent, model } = selection;
    const typed = this.typed.get(id);
    if (!typed) return;
    this.typed.delete(id);
    const { command } = typed;
    if ('message' in command && model.providerID === providerId) return;
    const post = (text: string, forModel = false): Promise<unknown> => {
      const parts = [{ type: 'text' as const, text, ignored: !forModel }];
      const body = { noReply: true, agent, model, variant: model.variant, parts };
      return client.session.prompt({ path: { id }, body });
    };
    if ('message' in command) {
      await post(command.refusal);
      throw new Error(command.refusal);
    }
    const adapter = await instance.adapter();
    const isScripted = readCommandLine().command === 'run';
    const output = await runCommand(command, adapter, typed.text, {
      sessionId: id,
      // The host would answer this later message, and not the command's.
      show: isScripted ? async () => {} : post,
      perform: async (task, signal, progress) =>
        (await import('./ask-in-child.ts')).askInChild(client, adapter, selection, { task, signal, progress }),
    });
    if (isScripted) {
      // `opencode run` prints only an answer, and fails if a hook throws. The chat's own model is stored by now.
      if (model.providerID !== providerId) selection.model = { providerID: providerId, modelID: 'default' };
      if (parts[0]?.type === 'text') parts[0].text = `/${command.name}`;
      adapter.sessions.outputs.set(id, output);
      return;
    }
    await post(output.text, output.forModel);
    throw new Error(`/${command.name} is done, and needs no model.`);
  }
}
