import type { WireEvent } from '../transport/transport.ts';

type Question<Answer> = (request: { respond(answer: Answer): void; signal: AbortSignal }) => WireEvent;

interface OpenRequest {
  put(emit: (event: WireEvent) => void): void;
  withdraw(): void;
  drop(): void;
}

/** What agy is waiting to be told. A request outlives the turn that it was put to, and is then put to the next. */
export class OpenRequests {
  private readonly open = new Set<OpenRequest>();
  private emit?: (event: WireEvent) => void;

  constructor(private readonly onChange: () => void) {}

  get isEmpty(): boolean {
    return this.open.size === 0;
  }

  /** Undefined when agy no longer waits for the answer, which `gone` says too. */
  ask<Answer>(question: Question<Answer>, gone?: AbortSignal): Promise<Answer | undefined> {
    return new Promise((resolve) => {
      let asking: AbortController | undefined;
      const settle = (answer?: Answer): void => {
        if (!this.open.delete(request)) return;
        gone?.removeEventListener('abort', request.drop);
        resolve(answer);
        // By then agy has been sent the answer, before which it refuses a message.
        setImmediate(this.onChange);
      };
      const request: OpenRequest = {
        put: (emit) => {
          asking = new AbortController();
          const { signal } = asking;
          emit(question({ signal, respond: (answer) => (signal.aborted ? undefined : settle(answer)) }));
        },
        withdraw: () => asking?.abort(),
        drop: () => {
          request.withdraw();
          settle();
        },
      };
      this.open.add(request);
      if (gone?.aborted) return request.drop();
      gone?.addEventListener('abort', request.drop);
      if (this.emit) request.put(this.emit);
      this.onChange();
    });
  }

  /** Says who is asked from now on, if anybody. */
  putTo(emit?: (event: WireEvent) => void): void {
    this.emit = emit;
    for (const request of [...this.open]) {
      request.withdraw();
      if (emit) request.put(emit);
    }
  }

  dropAll(): void {
    for (const request of this.open) request.drop();
  }
}
