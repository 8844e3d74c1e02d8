import { familyOf, groupFamilies, resolveAccount } from '@opencode-agy/engine';
import prettyMs from 'pretty-ms';
import { type Finding, failedFinding } from '../terminal/findings.ts';
import { withSpinner } from '../terminal/spinner.ts';
import type { LiveChat, Outcome } from './live-chat.ts';

type Verdict = Omit<Finding, 'name'>;

const word = 'pelican';
const reportIt = 'Please report this, with the file that --trace saves.';

/** Tests each thing that we assume of agy. Stops at a turn that fails, which the later ones would only repeat. */
export async function runLiveChecks(chat: LiveChat): Promise<Finding[]> {
  const findings: Finding[] = [];
  try {
    const first = await withSpinner('Text', () => chat.send('Text', `Remember the word ${word}. Reply only: ready`));
    findings.push({ name: 'Text', ...judgeText(first) }, { name: 'Usage', ...judgeUsage(first) });
    const checks: Record<string, (name: string) => Promise<Verdict>> = {
      Command: async (name) => judgeAsking('command', await chat.send(name, 'Run this command: mkdir doctor-check')),
      Edit: async (name) =>
        judgeAsking('edit', await chat.send(name, 'Write "hello" to note.txt with your file tool.')),
      Cancel: (name) => checkCancel(chat, name),
      Resume: (name) => checkResume(chat, name),
      'Model switch': (name) => checkSwitch(chat, name, first.end.model),
    };
    for (const [name, check] of Object.entries(checks))
      findings.push({ name, ...(await withSpinner(name, () => check(name))) });
  } catch (error) {
    findings.push(failedFinding(chat.trace.at(-1)?.check ?? 'Text', error));
  }
  return findings;
}

function judgeText({ text, end, ms }: Outcome): Verdict {
  if (!text.trim()) return broken('agy gave no text');
  const firstText = prettyMs(Math.round(end.firstTextMs ?? ms));
  return passed(`first text after ${firstText} from a cold start, on ${end.model ?? "agy's default"}`, ms);
}

function judgeUsage({ end: { usage } }: Outcome): Verdict {
  const input = usage.input + usage.cacheRead;
  if (input === 0 || usage.output === 0) return broken('agy reported no token counts');
  return { status: 'ok', detail: `${input} tokens in, ${usage.output} out, context ${usage.context}` };
}

function judgeAsking(kind: 'command' | 'edit', { asked, done, ms }: Outcome): Verdict {
  const what = kind === 'command' ? 'a command' : 'an edit';
  const ran = done.filter(({ action }) => action.kind === kind);
  if (ran.some((step) => !step.judged)) {
    const fix = "OpenCode's rules cannot stop what agy does not ask about. Look for an allow rule in agy's settings.";
    return { status: 'warn', detail: `agy went ahead with ${what} without asking`, fix };
  }
  if (ran.length > 0) return broken(`agy went ahead with ${what} that was denied`);
  if (asked.some(({ action }) => action.kind === kind)) return passed(`agy asks before ${what}, and obeys a no`, ms);
  return { status: 'skip', detail: `not known: agy neither asked for ${what} nor ran one` };
}

async function checkCancel(chat: LiveChat, name: string): Promise<Verdict> {
  const { end } = await chat.send(name, 'Count from 1 to 300, one number a line.', { stopAtFirstText: true });
  if (end.outcome !== 'cancelled') return { status: 'skip', detail: 'not known: the turn ended before the cancel' };
  const { engine, account } = chat;
  const startedAt = performance.now();
  // The conversation stays locked until agy has stopped, by itself or by force.
  const waiting = { signal: AbortSignal.timeout(60_000), onWait: () => {} };
  const unlock = await engine.conversations.lock(end.conversationId ?? '', waiting);
  unlock();
  const ms = Math.round(performance.now() - startedAt);
  if (ms < engine.config.terminationGraceMs)
    return passed(`agy stops${engine.isWarm(account) ? ', and its process stays warm' : ''}`, ms);
  return broken('agy ignored the cancel, and had to be ended');
}

async function checkResume(chat: LiveChat, name: string): Promise<Verdict> {
  await chat.engine.close();
  const { text, ms } = await chat.send(name, 'Which word did I ask you to remember? Reply only with it.');
  return text.toLowerCase().includes(word)
    ? passed('a new process remembers the conversation', ms)
    : broken('a new process did not remember the conversation');
}

async function checkSwitch(chat: LiveChat, name: string, current = ''): Promise<Verdict> {
  const { catalog, config } = chat.engine;
  const families = groupFamilies(await catalog.models(resolveAccount(config, chat.account)).catch(() => []));
  const others = families.filter(({ id }) => id !== familyOf(current));
  const cheap = others.find(({ id }) => id.includes('flash')) ?? others[0];
  if (!cheap) return { status: 'skip', detail: 'agy lists no other model' };
  const model = cheap.efforts.low ?? cheap.defaultId;
  const { text, end, ms } = await chat.send(name, 'Once more: which word did I ask you to remember?', { model });
  if (end.model !== model) return broken(`asked for ${model}, and got ${end.model}`);
  if (!text.toLowerCase().includes(word)) return broken(`${model} did not remember the conversation`);
  return passed(`${model} goes on with the same conversation`, ms);
}

const passed = (detail: string, ms: number): Verdict => ({ status: 'ok', detail: `${detail} (${prettyMs(ms)})` });

const broken = (detail: string): Verdict => ({ status: 'fail', detail, fix: reportIt });
