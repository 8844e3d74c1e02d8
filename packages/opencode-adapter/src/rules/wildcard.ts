/** The hosts' wildcards: `*` crosses slashes and lines, and a closing ` *` also matches nothing at all. */
export function matches(wildcard: string, value: string): boolean {
  const source = [...wildcard.replaceAll('\\', '/')]
    .map((character) => ({ '*': '.*', '?': '.' })[character] ?? character.replace(/[.+^${}()|[\]]/, '\\$&'))
    .join('')
    .replace(/ \.\*$/, '( .*)?');
  return new RegExp(`^${source}$`, process.platform === 'win32' ? 'si' : 's').test(value.replaceAll('\\', '/'));
}
