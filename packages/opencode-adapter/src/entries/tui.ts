export default { id: 'opencode-agy-provider', async tui(): Promise<void> {}, setup(): void {} };
