// What happens in a host's session, in the words of neither host.
import type { Adapter } from '../adapter.ts';
import { titleFromFirstMessage } from '../provider/titles.ts';
import { wakeHost } from '../provider/wake-host.ts';
import { allShared } from './registry.ts';

/** The user has sent a message to an agy model. */
export async function onPrompt(adapter: Adapter, sessionId: string, text: string): Promise<void> {
  // A chat without a title still works.
  await titleFromFirstMessage(adapter, sessionId, text).catch(() => {});
}

/** A message is waiting that is meant for the running turn. */
export function onSteer(sessionId: string): void {
  for (const { chats } of allShared()) for (const turn of chats.turnsOf(sessionId)) turn.makeRoomForMessage();
}

/** A message is waiting for another provider, which agy's background work must not hold up. */
export function onMessageForOther(sessionId: string): void {
  for (const { chats } of allShared()) for (const turn of chats.turnsOf(sessionId)) turn.stopWaiting();
}

/** Another provider takes the chat's next step, beside which agy must not work on unseen. */
export function onStepByOther(sessionId: string): void {
  for (const { chats } of allShared()) for (const turn of chats.turnsOf(sessionId)) if (turn.isPaused) turn.giveWay();
}

/** Nothing could show the chat's background work any more, or stop it. */
export function onDeleted(sessionId: string): void {
  for (const { chats } of allShared()) chats.end(sessionId).catch(() => {});
}

/** The host's next call has the user's answers only as prose. */
export function onAnswers(sessionId: string, answers: string[][] | undefined): void {
  for (const { chats, sessions } of allShared())
    if (chats.turnsOf(sessionId).length > 0) sessions.answers.set(sessionId, answers);
}

/** The host will not call again: its answer is complete, the user stopped it between two steps, or dismissed a question. */
export function onIdle(sessionId: string, host: Adapter['host']): void {
  for (const shared of allShared()) {
    shared.sessions.typedByUser.delete(sessionId);
    for (const turn of shared.chats.turnsOf(sessionId)) if (turn.isPaused) turn.cancel();
    void wakeHost({ ...shared, host }, sessionId);
  }
}
