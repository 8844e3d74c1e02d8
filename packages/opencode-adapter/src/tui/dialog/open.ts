import type { TerminalLaunch } from '@opencode-agy/engine/terminal-launch';
import type { ConversationRef } from '../protocol.ts';
import { ask, type Shell } from '../shell.ts';
import { findPlaces, type Place } from '../terminal/places.ts';
import { runInPlace } from '../terminal/run-in-place.ts';
import type { Action } from './menu.ts';

/** One action for each place where this machine can open agy. */
export function openActions(shell: Shell, conversation: ConversationRef): Action[] {
  const action = (title: string, open: Place['open']): Action => ({
    title,
    async value() {
      shell.close();
      await open(await ask(shell, 'handOver', { conversation }));
      return 'done';
    },
  });
  const inPlace = (launch: TerminalLaunch): Promise<void> =>
    runInPlace(launch, shell.renderer).finally(() => shell.renderer.requestRender());
  return [
    ...findPlaces().map(({ name, open }) => action(`Open agy in ${name}`, open)),
    action('Open agy here, full screen', inPlace),
  ];
}

/** For the tool. Never full screen, which would hide the turn that called it. */
export async function openUnasked(shell: Shell): Promise<void> {
  const [place] = findPlaces();
  const { conversation } = await ask(shell, 'state');
  await ask(shell, 'opening', { place: place?.name });
  await place?.open(await ask(shell, 'handOver', { conversation }));
}
