import { stepLabel } from '@opencode-agy/chat';
import { type BackgroundJob, oneLine, plainText } from '@opencode-agy/engine';
import type { PartWriter } from './part-writer.ts';

/** Shows what agy's subagents were asked, are doing and have answered. A command has its card. */
export class JobLines {
  /** For each subagent that is running, the id of the step that was shown last. */
  private readonly shown = new Map<string, string | undefined>();

  /** A host collapses the reasoning, so there a subagent's task and result go into the answer. */
  constructor(private readonly inOpenCode: boolean) {}

  write({ id, kind, title, status, task, step, result }: BackgroundJob, out: PartWriter): void {
    if (kind !== 'subagent') return;
    const role = oneLine(title, 60);
    const tell = (news: string, text = ''): void => {
      if (!this.inOpenCode) return out.line(`▸ subagent ${role} ${news} ${oneLine(text, 300)}`);
      out.passage(`**Subagent ${role}** ${news} ${plainText(text).trim()}`.trim().replace(/^/gm, '> '));
    };
    if (status !== 'running') {
      this.shown.delete(id);
      return status === 'stopped' ? tell('was stopped.') : tell(result ? 'answered:' : 'has finished.', result);
    }
    if (!this.shown.has(id)) tell('was asked:', oneLine(task ?? '', 500));
    // A step gets its card when it has ended, which for a command can be long.
    const show = step?.action.kind === 'command' ? 'heading' : 'line';
    if (step && step.id !== this.shown.get(id)) out[show](`▸ subagent ${role}: ${stepLabel(step)}`);
    this.shown.set(id, step?.id);
  }
}
