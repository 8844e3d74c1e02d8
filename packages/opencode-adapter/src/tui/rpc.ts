const anything = { type: 'object' } as const;

/** How the server plugin and the TUI plugin, which are separate processes in OpenCode 2, reach each other. */
export const agyRpc = {
  id: 'agy',
  methods: { signal: { input: anything, output: anything } },
  events: { notice: { schema: anything }, message: { schema: anything } },
} as const;
