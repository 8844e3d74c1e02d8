import { mkdirSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { LanguageModelV3Message } from '@ai-sdk/provider';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assistant, rig, user } from './rig.ts';

const diverged = '⟲ history diverged — new agy conversation seeded';
const inOpenCode = { 'User-Agent': 'opencode/1.19.5' };

const keeping = [
  'say',
  'say',
  'same words',
  'queue',
  'plan',
  'variant',
  'stop',
  'fail',
  'unsent',
  'other',
  'shell',
  'restart',
  'move',
] as const;
const changing = ['undo', 'undo and repeat', 'edit', 'delete', 'reorder', 'fork', 'lose'] as const;

test('whatever happens on the screen, the conversation in use knows each visible message once', async () => {
  const rules = [
    { when: 'STOP', steps: [{ say: 'partial' }, { hang: true } as const] },
    { when: 'FAIL', steps: [{ fail: 'INVALID_ARGUMENT (code 400): no' }] },
    { when: '#', steps: [{ say: 'fine' }] },
  ];
  const { send, sim, provider, directory } = rig({ rules });
  const moved = join(directory, 'elsewhere');
  mkdirSync(moved);
  let serial = 0;

  const play = async (events: [(typeof keeping | typeof changing)[number], number][]) => {
    let session = `ses_${++serial}`;
    let screen: { id: string; word: string; messages: LanguageModelV3Message[] }[] = [];
    let [inUse, changed, workdir] = ['', false, directory];
    const add = (word = `#${++serial}#`, text = word) =>
      screen.push({ id: `msg_${++serial}`, word, messages: [user(text)] });

    for (const [event, pick] of events) {
      const place = pick % Math.max(1, screen.length);
      const last = screen.at(-1)?.word;
      changed ||= changing.includes(event as never);
      if (event === 'undo') screen = screen.slice(0, place);
      if (event === 'undo and repeat') screen.pop();
      if (event === 'delete') screen.splice(place, 1);
      if (event === 'reorder') screen.unshift(...screen.splice(place, 1));
      if (event === 'edit' && screen[place])
        Object.assign(screen[place], { word: `#${++serial}#`, messages: [user(`#${serial}#`), assistant('fine')] });
      if (event === 'fork') session = `ses_${++serial}`;
      if (event === 'move') workdir = workdir === moved ? directory : moved;
      if (event === 'restart' || event === 'lose') await provider.close();
      if (event === 'lose') rmSync(join(homedir(), '.gemini'), { recursive: true, force: true });
      if (event === 'queue' || event === 'other' || event === 'unsent' || event === 'shell') add();
      const extra = screen.at(-1);
      if (event === 'other') extra?.messages.push(assistant('from another provider'));
      if (event === 'shell' && extra) {
        const call = { toolCallId: 'c', toolName: 'bash' };
        extra.messages = [
          user('The following tool was executed by the user'),
          { role: 'assistant', content: [{ type: 'tool-call', ...call, input: { command: `echo ${extra.word}` } }] },
          { role: 'tool', content: [{ type: 'tool-result', ...call, output: { type: 'text', value: 'output' } }] },
        ];
      }
      const call = (stop: AbortController) => {
        const prompt = screen.flatMap((entry) => structuredClone(entry.messages));
        const reminder = { type: 'text', text: '<system-reminder>\nPlan mode ACTIVE\n</system-reminder>' } as const;
        if (event === 'plan') (prompt.at(-1)?.content as object[]).push(reminder);
        const system = {
          role: 'system',
          content: `<env>\n  Working directory: ${workdir}\n  Today's date: ${serial}\n</env>`,
        } as const;
        const agy = {
          facts: { messageIds: screen.map(({ id }) => id) },
          ...(event === 'variant' && { variant: 'low' }),
        };
        return send([system, ...prompt], {
          session,
          headers: inOpenCode,
          providerOptions: { agy },
          abortSignal: stop.signal,
          onText: () => event === 'stop' && stop.abort(),
        });
      };
      if (event === 'unsent') {
        const stopped = new AbortController();
        stopped.abort();
        await call(stopped);
      }
      const word = event === 'undo and repeat' || event === 'same words' ? last : undefined;
      const suffix = { stop: ' STOP', fail: ' FAIL' }[event as string] ?? '';
      if (word) add(word);
      else add(`#${++serial}#`, `#${serial}#${suffix}`);
      const reply = await call(new AbortController());
      if (!reply.error) screen.at(-1)?.messages.push(assistant(reply.text));

      const { conversationId, cwd } = sim.prompts().at(-1) ?? {};
      const known = sim.prompts().filter((prompt) => prompt.conversationId === conversationId);
      expect(known.flatMap(({ text }) => text.match(/#\d+#/g) ?? [])).toEqual(screen.map((entry) => entry.word));
      expect(cwd).toBe(workdir);
      expect(known.at(-1)?.remembered).toBe(known.length - 1);
      if (inUse && !changed) {
        expect(conversationId).toBe(inUse);
        expect(reply.reasoning).not.toContain(diverged);
      }
      [inUse, changed] = [conversationId ?? '', false];
    }
  };
  const events = fc.array(fc.tuple(fc.constantFrom(...keeping, ...changing), fc.nat(20)), {
    minLength: 4,
    maxLength: 14,
  });
  await fc.assert(fc.asyncProperty(events, play), { seed: 3, numRuns: 40, endOnFailure: true });
});
