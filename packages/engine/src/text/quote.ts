/** One word for sh, bash, zsh and fish. Backslashes stay outside the quotes, because fish reads them inside. */
export const quote = (word: string): string =>
  /^[\w/.:@+,-][\w/.:@+,=-]*$/.test(word) ? word : `'${word.replace(/['\\]/g, "'\\$&'")}'`;

/** PowerShell also ends a string at a typographic quote. */
export const quoteForPowerShell = (word: string): string => `'${word.replace(/['‘’‚‛]/g, '$&$&')}'`;
