import { server } from '../v1/server.ts';
import { setup } from '../v2/server.ts';

/** OpenCode 1 calls `server`, and OpenCode 2 calls `setup`. */
export default { id: 'opencode-agy-provider', server, setup };
