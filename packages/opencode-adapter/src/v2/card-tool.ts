import type { Plugin } from '@opencode/plugin';
import { cardTool } from '../host.ts';
import { isCard, takeResult } from '../write-parts/card-results.ts';

/** The host stores a card under the name that it was called by, and runs this tool for it, which only reports. */
export async function addCardTool({ tool }: Plugin.Context): Promise<void> {
  await tool.transform((tools) =>
    tools.add({
      name: cardTool,
      description: 'Used by the agy provider to show a step that agy has taken. It does nothing. Never call it.',
      input: { type: 'object' },
      // As `read`, it stays available to an agent that denies every tool but a few.
      options: { codemode: false, permission: 'read' },
      async execute(_, { id }) {
        const { text, isError, metadata } = (await takeResult(id)) ?? { text: 'There is nothing to show.' };
        if (isError) throw new Error(text);
        return { content: text, ...(metadata && { metadata }) };
      },
    }),
  );
  await tool.hook('execute.before', (call) => {
    if (isCard(call.id)) call.tool = cardTool;
  });
}
