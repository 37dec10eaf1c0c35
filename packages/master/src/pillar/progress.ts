const MAX_PATH_BYTES = 1024;

/** How far a task has got. It lies in shared memory, since a stuck worker can send no message. */
export class Progress {
  /** One byte that says whether it has begun, and then the name of its file. */
  constructor(
    readonly memory: Uint8Array = new Uint8Array(new SharedArrayBuffer(1 + MAX_PATH_BYTES)),
  ) {}

  begin(): void {
    Atomics.store(this.memory, 0, 1);
  }

  get begun(): boolean {
    return Atomics.load(this.memory, 0) === 1;
  }

  enter(file: string): void {
    this.memory.fill(0, 1).set(Buffer.from(file).subarray(0, MAX_PATH_BYTES), 1);
  }

  get file(): string | undefined {
    return Buffer.from(this.memory).toString('utf8', 1).split('\0', 1)[0] || undefined;
  }
}
