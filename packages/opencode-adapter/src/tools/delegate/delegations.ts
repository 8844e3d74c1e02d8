import { dirname, join } from 'node:path';
import { day, fileName, pruneStateFiles, StateFile } from '@opencode-agy/engine';
import * as z from 'zod/mini';

const maxKept = 50;

const schema = z.object({
  conversationId: z.string(),
  account: z.string(),
  model: z.optional(z.string()),
  directory: z.string(),
  project: z.optional(z.string()),
});

export type Delegation = z.infer<typeof schema>;

/** The conversations that one chat has handed tasks to. */
export class Delegations {
  private readonly file: StateFile<Delegation[]>;

  constructor(stateDir: string, sessionId: string) {
    this.file = new StateFile(join(stateDir, 'delegations', `${fileName(sessionId)}.json`), z.array(schema));
  }

  /** Newest first. */
  read(): Delegation[] {
    return this.file.read() ?? [];
  }

  add(delegation: Delegation): void {
    const others = this.read().filter(({ conversationId }) => conversationId !== delegation.conversationId);
    this.file.write([delegation, ...others].slice(0, maxKept));
    void pruneStateFiles(dirname(this.file.path), 30 * day, z.array(schema));
  }
}
