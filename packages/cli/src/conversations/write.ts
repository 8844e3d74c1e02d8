import { type PastConversation, pastStepLabel } from '@opencode-agy/chat';
import { localDay, type PastEntry, type PastStep, plainText } from '@opencode-agy/engine';
import { paint } from '../terminal/output.ts';

type Answer = Extract<PastEntry, { role: 'assistant' }>;

/** As in `2027-01-31 14:05`, in local time. */
export const localTime = (at: number): string => `${localDay(at)} ${new Date(at).toTimeString().slice(0, 5)}`;

/** The prompts and answers whole, and a line for each step. */
export function forTerminal(conversation: PastConversation, entries: PastEntry[]): string {
  const blocks = entries.flatMap((entry, place) => {
    const speaker = speakerOf(entry, entries[place - 1]);
    const steps = entry.role === 'assistant' ? entry.steps : [];
    return [
      speaker && paint(entry.role === 'user' ? 'cyan' : 'green', speaker),
      entry.role === 'error' ? paint('red', `✗ ${entry.text}`) : entry.text,
      ...steps.map((step) => paint('dim', `▸ ${labelOf(step, conversation)}`)),
    ]
      .filter(Boolean)
      .join('\n');
  });
  const head = [paint('bold', conversation.title), ...factsOf(conversation, entries).map((fact) => paint('dim', fact))];
  return [head.join('\n'), ...blocks.filter(Boolean)].join('\n\n');
}

export function toMarkdown(conversation: PastConversation, entries: PastEntry[]): string {
  const blocks = entries.flatMap((entry, place) => {
    const speaker = speakerOf(entry, entries[place - 1]);
    const heading = speaker && `## ${speaker}`;
    if (entry.role !== 'assistant')
      return [heading, entry.role === 'error' ? quoted(`Error: ${entry.text}`) : withFenceClosed(entry.text)];
    const steps = entry.steps.flatMap(({ tool, input, output }) => [
      `**Step: ${tool.replace(/\W/g, '_')}**`,
      fenced(JSON.stringify(input, null, 2), 'json'),
      output && fenced(output, 'text'),
    ]);
    return [
      heading,
      entry.thinking && quoted(entry.thinking),
      withFenceClosed(entry.text),
      ...steps,
      entry.tokens && `*${inWords(entry.tokens)}*`,
    ];
  });
  const facts = factsOf(conversation, entries).map((fact) => `- ${fact}`);
  return [`# ${conversation.title}`, facts.join('\n'), ...blocks.filter(Boolean)].join('\n\n');
}

/** Undefined for a transcript that has no counts. */
export function totalTokens(entries: PastEntry[]): Answer['tokens'] {
  const calls = entries.flatMap((entry) => (entry.role === 'assistant' && entry.tokens) || []);
  const sum = (key: 'input' | 'cacheRead' | 'output'): number => calls.reduce((total, call) => total + call[key], 0);
  return calls.length > 0 ? { input: sum('input'), cacheRead: sum('cacheRead'), output: sum('output') } : undefined;
}

function factsOf({ id, account, app, directory }: PastConversation, entries: PastEntry[]): string[] {
  const tokens = totalTokens(entries);
  const facts = [`Conversation: ${id}`, app ? 'From: the Antigravity IDE' : `Account: ${account}`];
  return [...facts, directory && `Folder: ${plainText(directory)}`, tokens && inWords(tokens)].flatMap(
    (fact) => fact || [],
  );
}

/** Undefined where agy goes on. */
function speakerOf(entry: PastEntry, before: PastEntry | undefined): string | undefined {
  if (entry.role !== 'user' && before && before.role !== 'user') return undefined;
  const facts = [
    entry.role === 'user' ? 'You' : 'agy',
    'model' in entry && entry.model,
    entry.at && localTime(entry.at),
  ];
  return facts.filter(Boolean).join(' · ');
}

const labelOf = (step: PastStep, { directory = process.cwd() }: PastConversation): string =>
  pastStepLabel(step, directory);

const inWords = ({ input, cacheRead, output }: NonNullable<Answer['tokens']>): string =>
  `Tokens: ${input} input, ${cacheRead} cached, ${output} output`;

const quoted = (text: string): string => text.replace(/^/gm, '> ');

/** An answer that was stopped inside a code block would make code of all the messages after it. */
function withFenceClosed(text: string): string {
  let open: { indent: string; fence: string } | undefined;
  for (const [, indent = '', fence = '', rest = ''] of text.matchAll(/^( {0,3})(`{3,}|~{3,})([^`\n]*)$/gm)) {
    if (!open) open = { indent, fence };
    else if (fence.startsWith(open.fence) && !rest.trim()) open = undefined;
  }
  return open ? `${text}\n${open.indent}${open.fence}` : text;
}

/** With a longer fence than any in the text. */
function fenced(text: string, language: string): string {
  const fence = '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2) + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}
