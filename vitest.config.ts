import { defineConfig } from 'vitest/config';

const setupFiles = ['test/private-home.ts'];
const ofPackages = 'packages/*/test/**';
const release = '**/*.release.test.ts';
const withHosts = { globalSetup: 'test/global-setup.ts', testTimeout: 180_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    // Most tests wait for other processes, so even a small machine has room for several files at once.
    maxWorkers: 3,
    projects: [
      {
        test: {
          name: 'unit',
          setupFiles,
          include: [`${ofPackages}/*.test.ts`],
          exclude: ['**/*.sim.test.ts', release],
        },
      },
      { test: { name: 'sim', setupFiles, include: [`${ofPackages}/*.sim.test.ts`], testTimeout: 60_000 } },
      { test: { name: 'hosts', include: ['test/**/*.test.ts'], exclude: [release], ...withHosts } },
      { test: { name: 'release-packages', setupFiles, include: [`${ofPackages}/*.release.test.ts`], ...withHosts } },
      { test: { name: 'release-hosts', include: ['test/**/*.release.test.ts'], ...withHosts } },
    ],
  },
});
