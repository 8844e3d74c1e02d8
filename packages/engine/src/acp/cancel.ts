import type { Stream } from './stream.ts';

/** With no prompt open nothing confirms a cancel, and a few more chunks may come. */
const lastChunksMs = 200;

/** How agy took a cancel. Whether it reports a killed command when no prompt is open has not been recorded. */
export type Obedience = 'obeyed' | 'unconfirmed' | 'ignored';

/** Waits for agy to stop, after `session/cancel`. Nothing is asked or sent meanwhile. */
export function awaitCancel(stream: Stream, graceMs: number): Promise<Obedience> {
  const { outbox, work } = stream;
  const wasPrompted = outbox.isPromptOpen;
  const runsCommand = (): boolean => work.steps.list().some(({ action }) => action.kind === 'command');
  return new Promise((resolve) => {
    let quiet: NodeJS.Timeout | undefined;
    const settle = (obedience: Obedience): void => {
      clearTimeout(quiet);
      clearTimeout(grace);
      resolve(obedience);
    };
    const grace = setTimeout(() => settle(outbox.isPromptOpen ? 'ignored' : 'unconfirmed'), graceMs);
    stream.onCancelling = () => {
      clearTimeout(quiet);
      if (outbox.isPromptOpen) return;
      if (wasPrompted) settle('obeyed');
      else if (!runsCommand()) quiet = setTimeout(() => settle('obeyed'), Math.min(lastChunksMs, graceMs / 2));
    };
    outbox.dropUnsent();
    stream.requests.dropAll();
    stream.review();
  });
}
