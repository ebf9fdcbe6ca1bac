// How Node's own APIs take a signal.

import { invalidType, isObject, requireObject } from './errors.ts';
import { makeUnstoppable } from './natives.ts';

export class AbortError extends Error {
  code = 'ABORT_ERR';
  name = 'AbortError';

  constructor(signal?: AbortSignal) {
    super('The operation was aborted', signal && { cause: signal.reason });
  }
}

export function requireSignal(signal: unknown, name: string): void {
  if (!isObject(signal) || !('aborted' in signal)) throw invalidType(name, 'an instance of AbortSignal', signal);
}

/** The signal among these options, once both are checked. */
export function signalOf(options: { signal?: AbortSignal }): AbortSignal | undefined {
  requireObject(options, 'options');
  if (options.signal !== undefined) requireSignal(options.signal, 'options.signal');
  return options.signal;
}

export function throwIfAborted(signal?: AbortSignal): void {
  if (signal?.aborted) throw new AbortError(signal);
}

/** Returns how to stop listening. No other listener can keep this one from being called. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  signal?.addEventListener('abort', listener, { once: true });
  makeUnstoppable(signal, 'abort', listener);
  return () => signal?.removeEventListener('abort', listener);
}
