export { AgyError, type AgyErrorKind } from './errors/agy-error.ts';
