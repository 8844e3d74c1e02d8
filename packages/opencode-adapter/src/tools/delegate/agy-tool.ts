import { accountNames, resolveAccount } from '@opencode-agy/engine';
import type { Adapter } from '../../adapter.ts';
import type { PluginTool } from '../plugin-tool.ts';

const text = (description: string): object => ({ type: 'string', description });
const flag = (description: string): object => ({ type: 'boolean', description });

export const agyTool: PluginTool = {
  name: 'agy',
  description:
    "Hand a task to agy, Google's Antigravity coding agent, which reads and edits files and runs commands by itself. Returns its answer, the conversation id, the files it changed and its token usage. Calls run one at a time.",
  parameters: {
    prompt: text('The whole task. agy sees nothing of this chat.'),
    model: text("A model's id, name or short alias, such as flash-3.8-hi or sonnet-5.5. Default: agy's own choice."),
    tier: text('The same as `model`, which wins.'),
    dir: text('The folder to work in. Default: the project.'),
    timeout: text('Such as 90s or 15m (the default); at most 4h. Partial work is returned.'),
    yolo: flag('Grant all that agy asks for in this call. The user is asked first.'),
    sandbox: flag("Run commands in agy's sandbox."),
    project: text('The id or name of an Antigravity project.'),
    continue: flag("Go on in this chat's last agy conversation."),
    conversation: text('The id of a conversation to go on in.'),
  },
  required: ['prompt'],
  run: async (...call) => (await import('./call-agy.ts')).callAgy(...call),
};

export const automationAccounts = ({ options }: Pick<Adapter, 'options'>): string[] =>
  accountNames(options).filter((name) => resolveAccount(options, name).automation);
