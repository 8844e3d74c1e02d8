import { defineConfig } from 'vitest/config';

const setupFiles = ['test/private-home.ts'];

export default defineConfig({
  test: {
    // Most tests wait for other processes, so even a small machine has room for several files at once.
    maxWorkers: 3,
    projects: [
      { test: { name: 'unit', setupFiles, include: ['packages/*/test/**/*.test.ts'], exclude: ['**/*.sim.test.ts'] } },
      { test: { name: 'sim', setupFiles, include: ['packages/*/test/**/*.sim.test.ts'], testTimeout: 60_000 } },
      {
        test: {
          name: 'hosts',
          globalSetup: 'test/global-setup.ts',
          include: ['test/**/*.test.ts'],
          testTimeout: 180_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
});
