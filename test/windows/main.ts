// Runs on Windows: one check, by its name, as a new user on the given drive. WSL's checks have their own.
import { mkdirSync, mkdtempSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checks } from './checks.ts';
import { wslChecks } from './wsl/checks.ts';

const [name = '', drive] = process.argv.slice(2);
const home = mkdtempSync(`${drive}\\Users\\Zoë O'Neil & Co (`);
const project = join(home, 'My Project');
mkdirSync(join(project, '.git'), { recursive: true });
process.chdir(project);
process.env.USERPROFILE = home;
process.env.LOCALAPPDATA = join(home, 'AppData', 'Local');
process.env.PATH += `;${dirname(process.execPath)}`;
Object.assign(globalThis, { AI_SDK_LOG_WARNINGS: false });

const check = (drive === 'C:' ? checks : wslChecks)[name];
if (!check) throw new Error(`There is no check "${name}".`);
await check();
console.log('The check has passed.');
