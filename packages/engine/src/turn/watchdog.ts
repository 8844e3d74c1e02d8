interface Watch {
  limitMs: number;
  /** While a command runs or a person decides, silence is normal. */
  isPaused(): boolean;
  onSilence(ms: number): void;
  /** A pause has been silent for as long as the limit, or as long again. */
  onLongPause?(): void;
}

/** Measures agy's silence. It counts ticks and not the clock, so that time asleep is not held against agy. */
export class Watchdog {
  /** Settles when the silence has passed the limit. */
  readonly stalled: Promise<undefined>;
  private silentMs = 0;
  private pausedMs = 0;
  private timer?: NodeJS.Timeout;

  constructor({ limitMs, isPaused, onSilence, onLongPause }: Watch) {
    const tickMs = Math.min(1000, limitMs / 10);
    const firstReport = Math.min(30_000, limitMs / 2);
    const reports = (ms: number): number => Math.floor((ms - firstReport) / 120_000);
    this.stalled = new Promise((resolve) => {
      this.timer = setInterval(() => {
        const before = this.silentMs;
        this.silentMs = isPaused() ? 0 : before + tickMs;
        this.pausedMs = this.silentMs > 0 || this.pausedMs >= limitMs ? 0 : this.pausedMs + tickMs;
        if (this.pausedMs >= limitMs) onLongPause?.();
        if (this.silentMs > limitMs) resolve(undefined);
        else if (reports(this.silentMs) > reports(before)) onSilence(this.silentMs);
      }, tickMs).unref();
    });
  }

  feed(): void {
    this.silentMs = this.pausedMs = 0;
  }

  stop(): void {
    clearInterval(this.timer);
  }
}
