import { plainText } from '@opencode-agy/engine';
import * as z from 'zod/mini';
import { textBefore, undoOf, undoSchema } from '../config/undo.ts';
import { paint, print, printStep, withTilde } from '../terminal/output.ts';
import { AgyServers, markOfEntry } from './agy-servers.ts';
import { AgySkills } from './agy-skills.ts';
import type { Server } from './convert-server.ts';
import { type Plan, plan, type Written, writtenSchema } from './plan.ts';
import type { Wanted } from './wanted.ts';

/** What we have put into one of agy's config folders. */
export const recordSchema = z.object({
  folder: z.string(),
  servers: z.array(writtenSchema),
  skills: z.array(writtenSchema),
  madeFile: z.boolean(),
  /** Gives agy's file as it was without our servers. */
  undo: z.optional(undoSchema),
});
type FolderRecord = z.infer<typeof recordSchema>;

export interface Goal {
  servers: Wanted<Server>;
  skills: Wanted<string>;
  /** The servers of other projects stay. Without one, none does. */
  project?: string;
}

const signs = { add: paint('green', '+'), update: paint('yellow', '~'), remove: paint('red', '-') };

/** The changes that bring one of agy's config folders into line with OpenCode. */
export class FolderSync {
  /** As it is once the changes are made. */
  readonly record: FolderRecord;
  private readonly servers: AgyServers;
  private readonly skills: AgySkills;
  private readonly serverPlan: Plan<Server>;
  private readonly skillPlan: Plan<string>;
  /** Undefined if agy's file is new, or somebody else has changed it since our servers went in. */
  private readonly withoutOurs?: string;

  constructor(folder: string, goal: Goal, earlier?: FolderRecord) {
    this.servers = new AgyServers(folder);
    this.skills = new AgySkills(folder);
    const isElsewhere = ({ project }: Written): boolean => Boolean(project && goal.project && project !== goal.project);
    this.serverPlan = plan({
      ...{ wanted: goal.servers, written: earlier?.servers ?? [], isElsewhere },
      current: (name) => this.servers.current(name),
      markOf: ({ entry, project }) => ({ mark: markOfEntry(entry), project }),
    });
    this.skillPlan = plan({
      ...{ wanted: goal.skills, written: earlier?.skills ?? [], isElsewhere },
      current: (name) => this.skills.current(name),
      markOf: (mark) => ({ mark }),
    });
    const { original } = this.servers;
    this.withoutOurs = earlier?.servers.length ? textBefore(earlier.undo, original) : original;
    const madeFile = original === undefined ? this.serverPlan.changes.length > 0 : earlier?.madeFile === true;
    this.record = {
      folder,
      servers: this.serverPlan.written,
      skills: this.skillPlan.written,
      madeFile,
      undo: earlier?.undo,
    };
  }

  get size(): number {
    return this.serverPlan.changes.length + this.skillPlan.changes.length;
  }

  show(): void {
    showPlan(`MCP servers in ${withTilde(this.servers.path)}`, this.serverPlan, ({ summary }) => summary);
    showPlan(`Skills linked in ${withTilde(this.skills.path)}`, this.skillPlan, withTilde);
    const secrets = this.serverPlan.changes.flatMap((change) =>
      change.type !== 'remove' && change.item.secrets.length > 0
        ? `${change.name} (${change.item.secrets.join(', ')})`
        : [],
    );
    if (secrets.length === 0) return;
    const text = `Values that may be secret go into ${withTilde(this.servers.path)} as plain text, readable only by you: ${secrets.join('; ')}.`;
    printStep('warn', plainText(text));
  }

  apply(undo: (() => void)[]): void {
    const { record, servers, withoutOurs } = this;
    const { changes, written } = this.serverPlan;
    const restored = written.length === 0 ? withoutOurs : undefined;
    servers.apply(changes, { isOurs: record.madeFile, restored }, undo);
    if (changes.length > 0) record.undo = undoOf(withoutOurs, servers.text);
    this.skills.apply(this.skillPlan.changes, undo);
  }
}

function showPlan<Item>(title: string, { changes, skipped }: Plan<Item>, describe: (item: Item) => string): void {
  if (changes.length + skipped.length === 0) return;
  const oneRow = (text: string): string => plainText(text).replace(/\s+/g, ' ');
  const width = Math.max(...[...changes, ...skipped].map(({ name }) => oneRow(name).length));
  const row = (sign: string, name: string, text: string): string =>
    `  ${sign} ${oneRow(name).padEnd(width)}  ${paint('dim', oneRow(text))}`;
  print(
    paint('bold', title),
    ...changes.map((change) =>
      row(signs[change.type], change.name, change.type === 'remove' ? 'to be removed' : describe(change.item)),
    ),
    ...skipped.map(({ name, reason }) => row(' ', name, `skipped: ${reason}`)),
    '',
  );
}
