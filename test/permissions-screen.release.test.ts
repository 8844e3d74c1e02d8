import { expect, test } from 'vitest';
import { hasTmux, hosts } from './harness/index.ts';
import { flash, openRig } from './rig.ts';

const files = { 'a.txt': 'one\ntwo\nthree\n', '.env': 'KEY=1' };
const permission = { edit: 'ask' };

test.skipIf(!hasTmux).each(hosts)('$name shows each prompt, a diff card and a command card', async (host) => {
  const steps = [
    { read: '.env' },
    { edit: 'a.txt', from: 'vier', to: 'four' },
    { run: 'echo one\necho "open' },
    { edit: 'a.txt', from: 'three', to: 'drei' },
    { run: 'echo card-$((6*7))' },
    { say: 'All done' },
  ];
  const { box, close } = await openRig(host, {
    files,
    scenario: { rules: [{ when: '', steps }] },
    config: { permission, model: flash },
  });
  try {
    const tui = await box.tui();
    await tui.see('Gemini 3.8 Flash');
    await tui.type('go');
    await tui.keys('Enter');
    for (const shown of [/Read \.env/, /not in the file.*vier/, /echo one.*echo "open/, /a\.txt.*\+ drei/]) {
      await tui.see(new RegExp(`Permission required.*${shown.source}`, 's'));
      await tui.keys('Enter');
    }
    await tui.see(/- three.*\+ drei.*\$ echo card-.*card-42.*All done/s);
    expect(await tui.screen()).not.toContain('Permission required');
  } finally {
    await close();
  }
});
