import { relative, sep } from 'node:path';

// No hidden files: a skill may keep its keys in `.env`.
const guides =
  /^(config\/(plugins\/[^/]+\/)?skills|skills|antigravity-cli\/(skills|builtin|mcp\/[^/]+))(\/[^./][^/]*)+$/;

/**
 * Whether a plain path is one of agy's own skills or tool descriptions. Links are not followed, because people
 * install a skill by linking to it.
 */
export const isAgyGuide = (agyDir: string, path: string): boolean =>
  guides.test(relative(agyDir, path).replaceAll(sep, '/'));
