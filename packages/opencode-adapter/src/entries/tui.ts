import { pluginId } from '../host.ts';
import { tui } from '../tui/shells/v1.ts';
import { setup } from '../tui/shells/v2.ts';

/** OpenCode 1 calls `tui`, and OpenCode 2 calls `setup`. */
export default { id: pluginId, tui, setup };
