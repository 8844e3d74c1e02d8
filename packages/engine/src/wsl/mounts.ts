import { posix, win32 } from 'node:path';

/** One folder, by its name on each side. */
export interface Mount {
  guest: string;
  host: string;
}

/**
 * WSL shows Windows a character that it forbids in a name at this offset. Unescaped, the Linux file `a\..\..\b` would
 * be judged as a path through folders. A closing dot or space is escaped as well, since Windows would drop it.
 */
const offset = 0xf000;
const forbidden = /[\\:*?"<>|]|[^ -\uffff]|[. ](?=\/|$)/g;
const escaped = /[\uf05c\uf03a\uf02a\uf03f\uf022\uf03c\uf03e\uf07c\uf001-\uf01f]|[\uf02e\uf020](?=\/|$)/g;
const shiftedBy = (steps: number) => (character: string) => String.fromCharCode(character.charCodeAt(0) + steps);

/** Windows' name for an absolute Linux path. The first mount that holds it counts, and the last is the root. */
export function toHost(mounts: Mount[], path: string): string {
  const plain = posix.resolve('/', path);
  const { guest, host } = mounts.find(({ guest }) => guest === '/' || `${plain}/`.startsWith(`${guest}/`)) as Mount;
  const rest = plain.slice(guest.length).replace(forbidden, shiftedBy(offset));
  return win32.join(host, rest);
}

/** Linux's name for an absolute Windows path. Undefined if no mount holds it. */
export function toGuest(mounts: Mount[], path: string): string | undefined {
  const plain = `${win32.normalize(path).replace(/\\$/, '')}\\`;
  for (const { guest, host } of mounts) {
    const start = `${host.replace(/\\$/, '')}\\`;
    if (plain.slice(0, start.length).toLowerCase() !== start.toLowerCase()) continue;
    const names = plain.slice(start.length, -1).replaceAll('\\', '/');
    return posix.join(guest, names.replace(escaped, shiftedBy(-offset)));
  }
  return undefined;
}

export const isDrive = ({ host }: Mount): boolean => /^[a-z]:\\?$/i.test(host);
