import { oneLine } from '@opencode-agy/engine';
import { memoryOf, type Runtime } from '../runtime.ts';
import type { PartWriter } from '../write-parts/part-writer.ts';

/** Both hosts collapse reasoning and hide warnings, so a notice goes to both of those and to the host as well. */
export function showNotice(runtime: Runtime, sessionId: string | undefined, out: PartWriter, text: string): void {
  const line = oneLine(text, 1000);
  out.line(line.startsWith('⟲') ? line : `⚑ ${line}`);
  out.warnings.push({ type: 'other', message: line });
  runtime.host?.notify(line, sessionId);
}

/** For a notice that comes when no stream is open. The chat's next turn repeats it in its reasoning panel. */
export function noticeBetweenTurns(runtime: Runtime, sessionId: string | undefined, text: string): void {
  const { untold } = memoryOf(runtime, sessionId);
  if (untold.length < 5) untold.push(text);
  runtime.host?.notify(oneLine(text, 1000), sessionId);
}

/** For a notice that stays true, and is shown once in each chat. */
export function isFirstTime(runtime: Runtime, sessionId: string | undefined, text: string): boolean {
  const { told } = memoryOf(runtime, sessionId);
  return !told.has(text) && Boolean(told.add(text));
}
