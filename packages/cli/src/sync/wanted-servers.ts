import { type HostServer, hostServers } from '@opencode-agy/opencode-adapter';
import { currentProject, type RiskyOption, Trust } from '../config/trust.ts';
import type { UserConfig } from '../config/user-config.ts';
import { convertServer, type Server } from './convert-server.ts';
import type { Wanted } from './wanted.ts';

const wording = {
  found: "This project's config has MCP servers. In agy's config they would start in every project:",
  refused: "Going on without the project's MCP servers.",
};

/** The user's own servers, and those of this project that they trust. A project cannot change one of the user's. */
export async function wantedServers({ sources, version, options }: UserConfig): Promise<Wanted<Server>> {
  const own = hostServers(
    sources.filter(({ scope }) => scope !== 'project'),
    version,
  );
  const ofProject = hostServers(
    sources.filter(({ scope }) => scope === 'project'),
    version,
  ).filter(({ name, entry }) => entry.type && !own.some((server) => server.name === name));
  const isTrusted = await new Trust(options.stateDir).allows(ofProject.flatMap(asRisk), wording);
  const wanted: Wanted<Server> = { items: new Map(), skipped: [] };
  const add = (server: HostServer, project?: string): void => {
    const converted = convertServer(server, project);
    if ('reason' in converted) wanted.skipped.push(converted);
    else wanted.items.set(server.name, converted);
  };
  for (const server of own) add(server);
  for (const server of ofProject) {
    if (isTrusted) add(server, currentProject());
    else
      wanted.skipped.push({ name: server.name, reason: 'you have not trusted this project with it', keepsCopy: true });
  }
  return wanted;
}

const asRisk = ({ entry, places }: HostServer): RiskyOption[] =>
  places.map(({ source, path }) => ({ place: { source, path: [], options: {} }, keys: path, value: entry }));
