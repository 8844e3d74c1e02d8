import { editDiff, readSmallFile } from '@opencode-agy/chat';
import { oneLine, type Step, type Turn } from '@opencode-agy/engine';
import type { Gate } from '../../rules/gate.ts';
import { Watch } from '../../rules/watch.ts';
import { stepLine } from '../../write-parts/progress-lines.ts';
import type { Work } from './report.ts';

/** Sees a turn through the gate to its end, and gathers what it did. */
export async function followTurn(
  turn: Turn,
  gate: Gate,
  _directory: string,
  progress: (line: string) => void,
): Promise<Work> {
  const watch = new Watch(turn);
  const files = new Set<string>();
  const notices: string[] = [];
  const passages = [''];
  for await (const event of turn) {
    switch (event.type) {
      case 'text':
        if (passages.at(-1) === '') progress(`▸ response: ${oneLine(event.text, 60)}`);
        passages[passages.length - 1] += event.text;
        break;
      case 'progress':
        progress(oneLine(event.text));
        break;
      case 'notice':
        notices.push(event.text);
        break;
      case 'step': {
        const { action, status, internal } = event.step;
        passages.push('');
        progress(stepLine(event.step));
        if (action.kind === 'edit' && status === 'done' && !internal) files.add(action.path);
        await watch.step(gate, event.step);
        break;
      }
      case 'permission':
        await watch.permission(gate, event, diffFor(event.step));
        break;
      case 'question':
        notices.push(
          `agy had a question, and went on without an answer: ${event.questions.map(({ text }) => text).join(' ')}`,
        );
        event.respond(undefined);
    }
  }
  const end = await turn.ended;
  const text = passages.flatMap((passage) => passage.trim() || []).join('\n\n');
  return { end: { ...end, error: watch.objection ?? end.error }, text, files: [...files], notices };
}

const diffFor = ({ action }: Step): string | undefined =>
  action.kind === 'edit' ? editDiff(action, readSmallFile(action.path)) : undefined;
