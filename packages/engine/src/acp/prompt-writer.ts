import { AgyError } from '../errors/agy-error.ts';
import type { Content } from '../events/events.ts';
import { answerAs, standingInstructions } from '../events/follow-ups.ts';
import { asPlainMessage, leadingCommand } from '../events/literal-slash.ts';
import type { Setup, WireEvent } from '../transport/transport.ts';
import type { Guest } from '../wsl/guest.ts';
import type { Offers } from './handshake.ts';
import * as wire from './wire.ts';

interface Recipient {
  offers: Offers;
  connection: { request(method: string, params: object): Promise<unknown> };
  hasCommand(name: string): Promise<boolean>;
}

const leftOutImage: Content = { type: 'text', text: '[An image was attached here, and could not be sent.]' };

/** Writes one session's prompts in the form that agy has said it takes. */
export class PromptWriter {
  private unsentInstructions?: string;

  constructor(
    private readonly agy: Recipient,
    private readonly sessionId: string,
    instructions?: string,
    private readonly guest?: Guest,
  ) {
    if (!agy.offers.appendsToSystemPrompt) this.unsentInstructions = instructions;
  }

  /** Adds what has no place of its own in the protocol. It goes last, since a command has to come first. */
  complete(message: Content[], { jsonSchema, command }: Setup, emit: (event: WireEvent) => void): Content[] {
    let content = message;
    if (!this.agy.offers.images && content.some(({ type }) => type === 'image')) {
      emit({ type: 'notice', text: 'This agy takes no images, so the message went without them.' });
      content = content.map((part) => (part.type === 'image' ? leftOutImage : part));
    }
    if (this.unsentInstructions && !command) {
      content = [...content, ...standingInstructions(this.unsentInstructions)];
      this.unsentInstructions = undefined;
    }
    return jsonSchema ? [...content, ...answerAs(jsonSchema)] : content;
  }

  async send(content: Content[], isCommand = false): Promise<wire.PromptReply> {
    const word = isCommand ? undefined : leadingCommand(content);
    const parts = word === undefined || (await this.agy.hasCommand(word)) ? content : asPlainMessage(content);
    const { guest } = this;
    const prompt = guest
      ? parts.map((part) => ('uri' in part ? { ...part, uri: guest.toGuestUrl(part.uri) } : part))
      : parts;
    const answer = await this.agy.connection.request('session/prompt', { sessionId: this.sessionId, prompt });
    const reply = wire.promptReply.safeParse(answer).data;
    if (reply) return reply;
    throw new AgyError({
      kind: 'protocol',
      what: 'agy ended the turn with a reply that is not ACP',
      fix: 'Run `agy update`.',
    });
  }
}
