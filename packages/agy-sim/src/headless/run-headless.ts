import { text } from 'node:stream/consumers';
import split2 from 'split2';
import type { Session } from '../core/session.ts';
import { commandName, listCommands } from '../play/commands.ts';
import { record, reloadScenario, scenario } from '../runtime/control.ts';
import { exit, finish, onSignal, refuse } from '../runtime/exit.ts';
import { flags } from '../runtime/launch.ts';
import { writeError } from '../runtime/output.ts';
import { pause } from '../runtime/timing.ts';
import type { Json } from '../script/steps.ts';
import { countCommands } from '../tools/run-command.ts';
import { outputFormat, writeEvent } from './events.ts';
import { HeadlessChat } from './headless-chat.ts';
import { outputSchema, printTimeoutMs, readsStream } from './options.ts';
import { startSession } from './start.ts';

const CLI_COMMANDS = ['config', 'exit', 'help', 'hooks', 'model', 'permissions', 'usage'];

// agy lists about 60 names here, whatever the model can really call, and the old ones even after the renaming.
const TOOLS = [
  'ask_question',
  'call_mcp_tool',
  'finish',
  'replace_file_content',
  'run_command',
  'view_file',
  'write_to_file',
];

export async function runHeadless(): Promise<never> {
  const problem = checkFlags();
  if (problem) return refuse(`error: ${problem}`, 2);
  await pause('firstSession');
  const session = await startSession();
  const chat = new HeadlessChat(session);
  onSignal((signal) => chat.interrupt(signal));
  writeInit(session);

  const code = readsStream()
    ? await readStream(chat)
    : await chat.answer(flags.get('print') ?? (await text(process.stdin)));
  if (countCommands()) writeError(`terminating ${countCommands()} background task(s) on exit`);
  return finish(code, readsStream() && !code ? 'end of input' : 'done');
}

/** A line that arrives during a turn waits, and becomes the next turn. */
async function readStream(chat: HeadlessChat): Promise<number> {
  for await (const line of process.stdin.pipe(split2())) {
    if (!line.trim()) continue;
    reloadScenario();
    if (chat.crashOnInput !== undefined) return exit(chat.crashOnInput, 'crash');
    const { event, message } = parse(line);
    record({ type: 'request', method: String(event), params: (message ?? {}) as Json });

    if (typeof event !== 'string') return chat.abandon('invalid stream input message', 1);
    if (event.startsWith('control_')) return chat.abandon(`${event} messages are not supported`, 2);
    if (event !== 'user') {
      writeError(`warning: ignoring unsupported stream input message event "${event}"`);
      continue;
    }
    const content = readContent(message);
    if (content === undefined) return chat.abandon('stream input supports only text content', 1);
    const name = commandName(content);
    if (name && CLI_COMMANDS.includes(name)) {
      const advice = `run it as its own --print /${name} invocation`;
      return chat.abandon(
        `/${name} is answered by the CLI itself and is unavailable with --input-format stream-json; ${advice}`,
        2,
      );
    }
    const code = await chat.answer(content);
    if (code && !scenario.survivesErrors) return code;
  }
  return 0;
}

function checkFlags(): string | undefined {
  const allowed = {
    'input-format': ['text', 'stream-json'],
    'output-format': ['text', 'json', 'stream-json'],
    mode: ['accept-edits', 'auto', 'plan'],
  };
  for (const [name, values] of Object.entries(allowed)) {
    const value = flags.get(name);
    if (value !== undefined && !values.includes(value)) return `invalid --${name} "${value}" (${values.join(', ')})`;
  }
  if (readsStream() && outputFormat() !== 'stream-json')
    return '--input-format stream-json requires --output-format stream-json';
  if (readsStream() && flags.has('print'))
    return '--input-format stream-json takes its prompts from stdin, not from --print';
  if (Number.isNaN(printTimeoutMs())) return `invalid value "${flags.get('print-timeout')}" for flag -print-timeout`;
  try {
    const schema = outputSchema();
    return schema && schema.type !== 'object' ? 'invalid --json-schema: the root must be an object' : undefined;
  } catch (error) {
    return `invalid --json-schema: ${(error as Error).message}`;
  }
}

function writeInit({ conversation, cwd }: Session): void {
  const command = commandName(flags.get('print') ?? '');
  const init = {
    model: flags.get('model'),
    agent: flags.get('agent'),
    cwd: process.cwd(),
    tools: TOOLS,
    permission_mode: flags.has('dangerously-skip-permissions') ? 'always-proceed' : 'request-review',
    json_schema: outputSchema(),
    expanded_commands: listCommands(cwd).some(({ name }) => name === command)
      ? [{ name: command, type: 'system' }]
      : undefined,
  };
  writeEvent('init', { conversation_id: conversation.id, init });
}

function readContent(message: unknown): string | undefined {
  const content = (message as Json | undefined)?.content;
  if (typeof content === 'string') return content;
  const allText = Array.isArray(content) && content.every((block) => block?.type === 'text');
  return allText ? content.map((block) => block.text).join('\n') : undefined;
}

function parse(line: string): Json {
  try {
    return JSON.parse(line) ?? {};
  } catch {
    return {};
  }
}
