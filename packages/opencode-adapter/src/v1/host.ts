import type { PluginInput } from '@opencode-ai/plugin';
import { type Host, tuiMessage } from '../host.ts';
import { readCommandLine } from './command-line.ts';
import type { Prompts } from './prompts.ts';
import { wake } from './wake.ts';

export function createHost({ client, directory, worktree }: PluginInput, prompts: Prompts): Host {
  return {
    version: 1,
    directory,
    worktree,
    asker: (call, callTool) => prompts.fromStream(call, callTool),
    notify(message) {
      if (readCommandLine().command === 'run') process.stderr.write(`agy: ${message}\n`);
      else
        client.tui
          .showToast({
            body: { title: 'agy', message, variant: 'warning', duration: Math.max(5000, message.length * 60) },
          })
          .catch(() => {});
    },
    tellTui(message) {
      const properties = { command: tuiMessage + JSON.stringify(message) };
      client.tui.publish({ body: { type: 'tui.command.execute', properties } }).catch(() => {});
    },
    wake: (id) => wake(client, id),
    hasUndone: async (id) => Boolean((await client.session.get({ path: { id } })).data?.revert),
    async prices() {
      const { cachedPrices, toPriceList } = await import('../models/host-prices.ts');
      // The host's list is megabytes long, and leaves out the providers that the user has turned off.
      return (await cachedPrices()) ?? toPriceList((await client.provider.list()).data?.all ?? []);
    },
    title: async (id) => (await client.session.get({ path: { id } })).data?.title,
    setTitle: async (id, title) => void (await client.session.update({ path: { id }, body: { title } })),
  };
}
