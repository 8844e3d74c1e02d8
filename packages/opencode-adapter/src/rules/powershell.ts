// On Windows agy runs a command in PowerShell, which may hand it on to cmd. Neither reads a line as bash does.

/** Text that no shell expands, and at which none ends a word or a command. */
const plain = String.raw`[\p{L}\p{N}\p{M}_./\\:=+*?~@-]`;
/** cmd acts on `&`, `|`, `<`, `>` and `^` even in quotes, since PowerShell drops those of a word that has no space. */
const inQuotes = String.raw`[\p{L}\p{N}\p{M}_./\\:=+*?~@ ,;#(){}[\]-]`;
/** A backslash hides a closing quote from the program, and PowerShell starts a new word after one. */
const quoted = String.raw`(?:"(?:${inQuotes}|')*(?<!\\)"|'${inQuotes}*(?<!\\)')(?=$|[\s;|&>])`;
/** An `@` at the start of a word names a variable. */
const word = `(?!@)(?:${plain}*${quoted}|${plain}+)`;
const token = new RegExp(String.raw`[ \t;|]|&&|\r?\n|>&[12]|>|${word}`, 'guy');

/** The line for a bash parser, with every character in its place. Undefined if the shells could read it differently. */
export function asBash(line: string): string | undefined {
  return line.replace(token, '') === '' ? line.replaceAll('\\', '/').replaceAll('\r', ' ') : undefined;
}

/** The commands of PowerShell and cmd that move to a folder or work on files, with their other names. */
export const windowsFileCommands =
  `add-content ac clear-content clc copy-item copy cpi get-content gc type move-item move
  mi new-item ni md out-file push-location remove-item del erase rd ri rmdir rename-item ren rename rni set-content sc
  set-location chdir sl tee-object`.split(/\s+/);

/** No argument makes one of these write a file or start a program. */
export const windowsReaders = `dir findstr gc gci get-childitem get-content get-item get-location measure-object
  resolve-path select-object select-string sls test-path type`.split(/\s+/);

/** `cd..`, `cd\` and `D:` move without an argument. */
export const movesByName = (name: string): boolean => /^(cd[./~]|[a-z]:\/?$)/.test(name);

/** Not a path that can be followed: `D:file`, `Env:NAME`, `HKCU:\key` or `-Path:file`. */
export const hidesPath = (argument: string): boolean => argument.replace(/^[a-z]:\//i, '').includes(':');
