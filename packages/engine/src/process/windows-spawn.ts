// A module of our own, so that the build gives the library a chunk that only Windows loads.
export { spawn } from 'cross-spawn';
