import type { ToolRequest } from '../events/events.ts';

/** An announced call may never come, or only after the others have been answered. */
const stragglerMs = 1000;

/** Hands parallel calls on together. agy announces each as a step first, so a lone call waits for nothing. */
export class CallBatch {
  /** agy's calls that have arrived, and are not answered yet. */
  private arrived = 0;
  private readonly announced = new Set<string>();
  private readonly held: ToolRequest[] = [];
  private timer?: NodeJS.Timeout;

  constructor(private readonly ask: (request: ToolRequest) => void) {}

  /** Whether calls are being held back for the rest of their round. */
  get isGathering(): boolean {
    return this.held.length > 0;
  }

  noteStep(id: string, isRunning: boolean): void {
    if (isRunning) this.announced.add(id);
    else this.announced.delete(id);
    this.schedule();
  }

  /** Counts one of agy's calls, whether or not it leads to a request. */
  async during<T>(answer: () => Promise<T>): Promise<T> {
    this.arrived++;
    const answering = answer();
    this.schedule();
    return answering.finally(() => this.arrived--);
  }

  add(request: ToolRequest): void {
    this.held.push(request);
    this.schedule();
  }

  private schedule(): void {
    clearTimeout(this.timer);
    if (this.arrived >= this.announced.size) this.flush();
    else if (this.isGathering)
      this.timer = setTimeout(() => {
        this.announced.clear();
        this.flush();
      }, stragglerMs);
  }

  private flush(): void {
    for (const request of this.held.splice(0)) this.ask(request);
  }
}
