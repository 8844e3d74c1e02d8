type Chunk = { type: 'text' | 'thought'; text: string };

const isChunk = (event: { type: string } | undefined): event is Chunk =>
  event?.type === 'text' || event?.type === 'thought';

/**
 * Events that the reader has not taken yet. agy's process is shared, so a slow reader cannot hold it back. Unread
 * text is joined instead, so that a backlog costs its characters and not an object for each chunk.
 */
export class EventQueue<Event extends { type: string }> {
  private events: Event[] = [];
  private wake?: () => void;
  private hasHadText = false;

  get isEmpty(): boolean {
    return this.events.length === 0;
  }

  push(event: Event): void {
    const last = this.events.at(-1);
    if (isChunk(event) && isChunk(last) && last.type === event.type) last.text += event.text;
    else this.events.push(event);
    this.nudge();
    this.hasHadText ||= event.type === 'text';
  }

  /** Makes events that were taken, and not used, the next ones again. */
  putBack(events: Event[]): void {
    this.events = [...events, ...this.events];
  }

  /** Everything that is waiting. Empty if the wait was ended by `nudge`. */
  async take(): Promise<Event[]> {
    if (this.isEmpty) {
      // agy's process does not keep a script alive, so this has to, for as long as somebody waits.
      const keepAlive = setTimeout(() => {}, 2 ** 31 - 1);
      await new Promise<void>((resolve) => (this.wake = resolve));
      clearTimeout(keepAlive);
    }
    return this.takeNow();
  }

  takeNow(): Event[] {
    const events = this.events;
    this.events = [];
    return events;
  }

  nudge(): void {
    const { wake } = this;
    if (!wake) return;
    this.wake = undefined;
    // The first text goes out at once. Later events wait for the rest of what was read from the pipe with them.
    if (this.hasHadText) setImmediate(wake);
    else wake();
  }
}
