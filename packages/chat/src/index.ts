export { isAccountName, type Options, readOptions } from './options/options.ts';
export type { AgyOptions } from './options/types.ts';
export type { ChatStep, Policy } from './policy.ts';
export { editDiff, readSmallFile } from './steps/diff.ts';
export { shortPath, stepLabel } from './steps/label.ts';
export { visibleText } from './steps/visible-text.ts';
