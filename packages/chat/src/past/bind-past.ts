import { AgyError, type Engine, resolveAccount } from '@opencode-agy/engine';
import type { Binding, Bindings } from '../history/bindings.ts';
import { type Options, toolsOn } from '../options/options.ts';
import type { PastRef } from './list-past.ts';

/**
 * Makes a stored conversation the chat's own. `heard` says what of the chat it knows. Throws, and changes nothing, if
 * agy could not continue it.
 */
export async function bindPast(
  { engine, bindings }: { engine: Engine; bindings: Bindings },
  options: Options,
  chatId: string,
  { id, account, app, directory }: PastRef & { directory: string },
  heard: Pick<Binding, 'hashes' | 'lastMessageId' | 'linked'>,
): Promise<void> {
  const refuse = (message: string): AgyError => new AgyError({ kind: 'bad-input', message });
  if (app) throw refuse('This conversation belongs to the Antigravity IDE, and agy cannot continue it.');
  const { name } = resolveAccount(options, account);
  const lean = (await bindings.all()).get(id)?.lean;
  if (Boolean(lean) !== (toolsOn(options, name) === 'opencode')) {
    const began = `This conversation began ${lean ? 'with' : 'without'} the option "tools": "opencode"`;
    throw refuse(`${began}, and agy cannot change its tools later. Change the option to continue it.`);
  }
  // One that we have never written to began in agy's own terminal, which may still have it open.
  if (!engine.conversations.read(id)) engine.conversations.share(id);
  bindings.replace(chatId, [{ conversationId: id, account: name, lean, directory, updatedAt: Date.now(), ...heard }]);
}
