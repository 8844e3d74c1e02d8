// OpenCode 2.1 looks for this file in a plugin's folder, whatever "exports" says.
export { default } from './dist/server.js';
