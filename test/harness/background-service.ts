// Without `--standalone`, OpenCode 2 starts a service that outlives its client.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { configFolder } from '../../scripts/hosts/environment.ts';
import { freePort } from './http.ts';
import { killAll, processTree } from './processes.ts';

/** The default port is fixed, and may be that of the developer's own service. */
export async function isolateService(home: string): Promise<void> {
  const settings = { hostname: '127.0.0.1', port: await freePort() };
  writeFileSync(join(configFolder(home), 'service.json'), JSON.stringify(settings));
}

export function killService(home: string): void {
  const registration = join(home, '.local', 'state', 'opencode', 'service.json');
  if (existsSync(registration)) killAll(processTree(JSON.parse(readFileSync(registration, 'utf8')).pid));
}
