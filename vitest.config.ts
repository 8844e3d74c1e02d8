import { defineConfig } from 'vitest/config';

// The time limits are for a test that hangs. A busy machine must not reach them.
const expect = { poll: { timeout: 30_000 } };
const setupFiles = ['test/private-home.ts'];
const inSharedWorkers = {
  isolate: false,
  globalSetup: 'test/remove-homes.ts',
  setupFiles: [...setupFiles, 'test/shared-worker.ts'],
  expect,
  testTimeout: 60_000,
  hookTimeout: 60_000,
};
const ofPackages = 'packages/*/test/**';
const release = '**/*.release.test.ts';
const withHosts = { globalSetup: 'test/global-setup.ts', expect, testTimeout: 180_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    // Most tests wait for other processes, so even a small machine has room for several files at once.
    maxWorkers: 3,
    projects: [
      {
        test: {
          name: 'unit',
          ...inSharedWorkers,
          include: [`${ofPackages}/*.test.ts`],
          exclude: ['**/*.sim.test.ts', release],
        },
      },
      { test: { name: 'sim', ...inSharedWorkers, include: [`${ofPackages}/*.sim.test.ts`] } },
      { test: { name: 'hosts', include: ['test/**/*.test.ts'], exclude: [release], ...withHosts } },
      { test: { name: 'release-packages', setupFiles, include: [`${ofPackages}/*.release.test.ts`], ...withHosts } },
      { test: { name: 'release-hosts', include: ['test/**/*.release.test.ts'], ...withHosts } },
    ],
  },
});
