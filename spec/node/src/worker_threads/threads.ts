// The host's side of `worker_threads`.

import type { Callback } from '../internal/natives.ts';

export type ThreadEvent = 'online' | 'stdout' | 'stderr' | 'error' | 'messages' | 'exit';

interface Natives {
  /**
   * Gives the new thread's id. `script` is an absolute path, or code. The first of `transfer` is its `parentPort`, and `port` the
   * other end. For output, `listener` says whether that is to be printed. `messages` asks for those that still wait.
   */
  startThread(
    script: string,
    isCode: boolean,
    settings: unknown,
    transfer: unknown[],
    port: MessagePort,
    listener: (event: ThreadEvent, value: any) => unknown,
  ): number;
  /** Whether it keeps this thread's loop alive. */
  holdThread(id: number, isReferenced: boolean): void;
  stopThread(id: number): void;
  /** `start` is given the settings, the id, and the entry's source if that is a classic script. Only for use at start-up. */
  setThreadHooks(start: Callback, describeError: Callback): void;
  /** The oldest message, which is then not delivered. */
  receiveFrom(port: MessagePort): { message: unknown } | undefined;
  /** Refuses to go on if another thread has used one of these, and one of the two changes it. */
  usesFiles(paths: string[], writes: boolean): void;
  isWorker(): boolean;
}

declare const natives: Natives;

export const { startThread, holdThread, stopThread, setThreadHooks, receiveFrom, usesFiles, isWorker } = natives;
