export interface Host {
  /** For titles: `describe.each(hosts)('$name', …)`. */
  name: string;
  version: string;
  major: 1 | 2;
  /** The name of the host's own tool for commands, and of its permission. */
  shellTool: 'bash' | 'shell';
}

export function hostOf(version: string): Host {
  const major = version.startsWith('1.') ? 1 : 2;
  return { name: `OpenCode ${version}`, version, major, shellTool: major === 1 ? 'bash' : 'shell' };
}

export const v1 = hostOf('1.19.5');
export const v2 = hostOf('2.2.5');
export const hosts = [v1, v2];
