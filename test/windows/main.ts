// Runs on Windows: one check, by its name, as a new user.
import { mkdirSync, mkdtempSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checks } from './checks.ts';

const home = mkdtempSync("C:\\Users\\Zoë O'Neil & Co (");
const project = join(home, 'My Project');
mkdirSync(join(project, '.git'), { recursive: true });
process.chdir(project);
process.env.USERPROFILE = home;
process.env.LOCALAPPDATA = join(home, 'AppData', 'Local');
process.env.PATH += `;${dirname(process.execPath)}`;
Object.assign(globalThis, { AI_SDK_LOG_WARNINGS: false });

const check = checks[process.argv[2] ?? ''];
if (!check) throw new Error(`There is no check "${process.argv[2]}".`);
await check();
console.log('The check has passed.');
