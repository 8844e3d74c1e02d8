// What happens in a host's session, in the words of neither host.
import { titleFromFirstMessage } from '../provider/titles.ts';
import { type Runtime, turnsOf } from '../runtime.ts';

/** The user has sent a message to an agy model. */
export async function onPrompt(runtime: Runtime, sessionId: string, text: string): Promise<void> {
  // A chat without a title still works.
  await titleFromFirstMessage(runtime, sessionId, text).catch(() => {});
}

/** A message is waiting that is meant for the running turn. */
export function onSteer(sessionId: string): void {
  for (const turn of turnsOf(sessionId)) turn.makeRoomForMessage();
}

/** The host's next call has the user's answers only as prose. */
export function onAnswers(sessionId: string, answers: string[][] | undefined): void {
  for (const turn of turnsOf(sessionId)) turn.answers = answers;
}

/** The host will not call again: the user stopped it between two steps, or dismissed a question. */
export function onIdle(sessionId: string): void {
  for (const turn of turnsOf(sessionId)) if (turn.isParked) turn.cancel();
}
