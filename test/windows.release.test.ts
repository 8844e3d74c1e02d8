import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { checks } from './windows/checks.ts';
import { hasWine, startWine } from './windows/wine.ts';
import { wslChecks } from './windows/wsl/checks.ts';

describe.skipIf(!hasWine)("on Windows' Node, under Wine", () => {
  let wine: Awaited<ReturnType<typeof startWine>>;
  beforeAll(async () => {
    wine = await startWine();
  });
  afterAll(() => wine?.stop());

  test.each(Object.keys(checks))('%s', { timeout: 60_000 }, async (name) => {
    const { code, output } = await wine.check(name);
    expect(output).toContain('The check has passed.');
    expect(code).toBe(0);
  });

  test.each(Object.keys(wslChecks))('with a stand-in for WSL, %s', { timeout: 240_000 }, async (name) => {
    const { code, output } = await wine.checkWithWsl(name);
    expect(output).toContain('The check has passed.');
    expect(code).toBe(0);
  });
});
