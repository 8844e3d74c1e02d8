import { randomBytes, timingSafeEqual } from 'node:crypto';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { isWindows } from '../state/windows.ts';

/** What a client needs in order to connect. It is secret, and so is only ever written to a private file. */
export interface Ticket {
  /** A port on 127.0.0.1, or the name of a pipe. */
  address: number | string;
  /** The client's first line. */
  key: string;
  /** Our first line. It tells us from a stranger who has the port after we are gone. */
  reply: string;
}

export interface Entrance {
  /** Rejects if this machine does not let us listen. */
  ticket: Promise<Ticket>;
  /** Refuses new connections, and ends the open ones. */
  close(): void;
}

const secret = (): string => randomBytes(32).toString('hex');
const keyLineBytes = 65;
const keyWaitMs = 60_000;

/** How the programs that agy starts for us, the hook and the tool server, reach this process. */
export class Channel {
  private readonly entrances = new Map<Buffer, (socket: Socket) => void>();
  private server?: Server;
  private address?: Promise<Ticket['address']>;

  /** `serve` gets each connection that has shown this entrance's key. */
  open(serve: (socket: Socket) => void): Entrance {
    const [key, reply] = [secret(), secret()];
    const keyLine = Buffer.from(`${key}\n`);
    const sockets = new Set<Socket>();
    this.entrances.set(keyLine, (socket) => {
      sockets.add(socket);
      socket.once('close', () => sockets.delete(socket)).write(`${reply}\n`);
      serve(socket);
    });
    this.address ??= this.listen();
    return {
      ticket: this.address.then((address) => ({ address, key, reply })),
      close: () => {
        for (const socket of sockets) socket.destroy();
        if (!this.entrances.delete(keyLine) || this.entrances.size > 0) return;
        const { server } = this;
        void this.address?.then(() => server?.close()).catch(() => {});
        this.address = undefined;
      },
    };
  }

  private listen(): Promise<Ticket['address']> {
    const server = createServer((socket) => this.admit(socket)).unref();
    this.server = server;
    return new Promise((resolve, reject) => {
      server.on('error', reject);
      const pipe = `\\\\.\\pipe\\opencode-agy-${randomBytes(16).toString('hex')}`;
      // A pipe raises no firewall prompt. Elsewhere it is a port, because that is all that bash can open.
      if (isWindows) server.listen(pipe, () => resolve(pipe));
      else server.listen(0, '127.0.0.1', () => resolve((server.address() as AddressInfo).port));
    });
  }

  private admit(socket: Socket): void {
    socket.unref().setNoDelay();
    // `close` follows, and says all that matters.
    socket.on('error', () => {});
    const silent = setTimeout(() => socket.destroy(), keyWaitMs).unref();
    let received = Buffer.alloc(0);
    const onData = (chunk: Buffer): void => {
      received = Buffer.concat([received, chunk]);
      if (received.length < keyLineBytes) return;
      clearTimeout(silent);
      socket.off('data', onData);
      // A client sends nothing more until it has our reply.
      const match =
        received.length === keyLineBytes && [...this.entrances].find(([key]) => timingSafeEqual(key, received));
      if (match) match[1](socket);
      else socket.destroy();
    };
    socket.on('data', onData);
  }
}
