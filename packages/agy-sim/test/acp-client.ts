import type { Sim } from '../src/index.ts';
import { AgyProcess, type Launch } from './agy-process.ts';

export interface Update {
  sessionUpdate: string;
  content?: { text?: string };
  used?: number;
  [key: string]: unknown;
}

export interface Message {
  id?: string | number;
  method?: string;
  params?: { update?: Update; [key: string]: unknown };
  result?: { sessionId?: string; stopReason?: string; usage?: Record<string, number>; [key: string]: unknown };
  error?: { code: number; message: string };
}

export class AcpClient extends AgyProcess<Message> {
  sessionId?: string;
  private lastId = 0;

  static async start(sim: Sim, flags: string[] = [], launch?: Launch): Promise<AcpClient> {
    const client = new AcpClient(sim, ['acp', ...flags], launch);
    await client.call('initialize', { protocolVersion: 1, clientCapabilities: { elicitation: { form: {} } } });
    return client;
  }

  static async withSession(sim: Sim, flags: string[] = [], launch?: Launch): Promise<AcpClient> {
    const client = await AcpClient.start(sim, flags, launch);
    await client.open('session/new');
    return client;
  }

  call(method: string, params: object = {}): Promise<Message> {
    const id = ++this.lastId;
    this.send({ jsonrpc: '2.0', id, method, params: { sessionId: this.sessionId, ...params } });
    return this.line((message) => message.id === id, this.stdout.length);
  }

  async open(method: string, params: object = {}): Promise<Message> {
    const reply = await this.call(method, { cwd: this.cwd, mcpServers: [], ...params });
    this.sessionId = reply.result?.sessionId;
    return reply;
  }

  prompt(text: string): Promise<Message> {
    return this.call('session/prompt', { prompt: [{ type: 'text', text }] });
  }

  /** The text of the answer to a prompt. */
  async answerTo(text: string): Promise<string> {
    const from = this.stdout.length;
    await this.prompt(text);
    return this.text(from);
  }

  /** All that agy has said from this line on. */
  text(from = 0): string {
    return this.updates('agent_message_chunk', from)
      .map(({ content }) => content?.text)
      .join('');
  }

  cancel(): void {
    this.send({ jsonrpc: '2.0', method: 'session/cancel', params: { sessionId: this.sessionId } });
  }

  /** Gives every request of agy's the same answer. */
  answerWith(result: object): void {
    this.events.on('line', (line: string) => {
      const { id, method }: Message = JSON.parse(line);
      if (id !== undefined && method) this.send({ jsonrpc: '2.0', id, result });
    });
  }

  permit(optionId: 'allow' | 'deny'): void {
    this.answerWith({ outcome: { outcome: 'selected', optionId } });
  }

  /** Resolves once the model has stopped with nothing pending, and everything before that has been read. */
  async idle(): Promise<void> {
    await this.sim.until(
      (record) => record.type === 'idle' && record.fullyIdle && record.conversationId === this.sessionId,
    );
    await this.call('session/list');
  }

  get requests(): Message[] {
    return this.lines.filter(({ method }) => method === 'session/request_permission');
  }

  updates(kind: string, from = 0): Update[] {
    return this.lines
      .slice(from)
      .flatMap(({ params }) => (params?.update?.sessionUpdate === kind ? params.update : []));
  }
}
