import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Conversation } from '../core/conversation.ts';
import type { Session } from '../core/session.ts';
import { artifactsDir, systemContent } from '../core/transcript.ts';
import { Turn } from '../core/turn.ts';
import type { Ending, View } from '../core/view.ts';
import { Work } from '../core/work.ts';
import { record } from '../runtime/control.ts';
import { log } from '../runtime/launch.ts';
import { flush } from '../runtime/output.ts';
import type { Step, StepWith } from '../script/steps.ts';
import { plainCall, type Tool } from './tool.ts';

const REPORTED = 'I have sent my report.';

export type PlayTurn = (turn: Turn, begin: () => Promise<Step[]>) => Promise<Ending>;

/** The call completes at once and does not name the child, whose steps only its hooks and its transcript show. */
export function subagentTool(parent: Turn, step: StepWith<'subagent'>, playTurn: PlayTurn): Tool {
  const { subagent: Prompt, role: Role = 'Helper', type: TypeName = 'self', detached } = step;
  const workspace = TypeName === 'self' && { Workspace: 'inherit' };
  return {
    ...plainCall('invoke_subagent', { Prompt, Role, TypeName, ...workspace }),
    run({ index }) {
      const child = startChild(parent);
      const [parentId, conversationId] = [parent.session.conversation.id, child.session.conversation.id];
      writeLink(parent.session, conversationId, { typeName: TypeName, role: Role }, index);
      record({ type: 'subagent', conversationId, parentId });

      const done = playChild(child, parentId, step, playTurn);
      const waiting = { say: step.waiting ?? 'I have launched a subagent, and am waiting for it to finish.' };
      const job = { done, sender: conversationId, steps: [], waiting, holdsPrompt: !detached };
      return {
        status: 'completed',
        result: `Created the subagent ${conversationId}.`,
        subagentId: conversationId,
        job,
      };
    },
  };
}

function startChild({ session, view }: Turn): Turn {
  const conversation = Conversation.create(session.cwd);
  const childSession: Session = { ...session, conversation, work: new Work(() => undefined), isSubagent: true };
  const child = new Turn(childSession, hiddenView(view, conversation.id));
  session.work.signal.addEventListener('abort', () => {
    child.abort.abort();
    childSession.work.stop();
  });
  return child;
}

/** Its `state` stays as it is after the child has ended. */
function writeLink(parent: Session, conversationId: string, subagentDescriptor: object, spawnStepIndex: number): void {
  const workspaceUris = parent.roots.map((root) => pathToFileURL(root));
  const link = { conversationId, subagentDescriptor, state: 'SUBAGENT_STATE_ALIVE', spawnStepIndex, workspaceUris };
  const folder = join(artifactsDir(parent.conversation.id), '.system_generated', 'subagents');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `${conversationId}.json`), JSON.stringify(link));
}

/** Resolves with what the parent is told. A script's closing `say` is sent with `send_message`, as real children do. */
async function playChild(child: Turn, parentId: string, step: StepWith<'subagent'>, playTurn: PlayTurn) {
  const { subagent: task, steps = [{ say: 'Done.' }] } = step;
  const last = steps.at(-1);
  const report = last && 'say' in last ? [last.say].flat().join('') : undefined;
  const send: Step = { tool: 'send_message', input: { Message: report, Recipient: parentId } };
  await playTurn(child, async () => {
    await flush();
    child.systemStep('system_message', systemContent(parentId, task));
    return report === undefined ? steps : [...steps.slice(0, -1), send, { say: REPORTED }];
  }).catch((error: Error) => log(`subagent failed: ${error.message}`));
  return child.lastText === REPORTED ? report : child.lastText;
}

function hiddenView(parent: View, subagentId: string): View {
  const nothing = (): undefined => undefined;
  return {
    userMessage: nothing,
    title: nothing,
    text: () => true,
    thought: () => true,
    callEnded: nothing,
    toolStarted: nothing,
    approve: (call, signal) => parent.approve({ subagentId, ...call }, signal),
    ask: async () => undefined,
    toolEnded: nothing,
    systemStep: nothing,
    async special(step, turn) {
      if ('whole' in step) await turn.stream('text', [step.whole]);
      return undefined;
    },
  };
}
