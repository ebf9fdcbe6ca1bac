// Requests, and the events that they fire: https://w3c.github.io/IndexedDB/#request-api

import { defineInterface, exposed, fail, interfaces, toDictionary } from './idb-binding.ts';
import { fire } from './idb-natives.ts';

const { Event, TypeError } = globalThis;

export interface Request {
  kind: 'request';
  object: object;
  source: object | null;
  transaction: object | null;
  isDone: boolean;
  result: unknown;
  error: DOMException | null;
}

export type Afterwards = Parameters<typeof fire>[2];

function finished(request: Request) {
  return request.isDone ? request : fail('InvalidStateError', 'The request has not finished.');
}

defineInterface<Request>('IDBRequest', 'request', 'EventTarget', {
  getters: {
    result: request => finished(request).result,
    error: request => finished(request).error,
    source: request => request.source,
    transaction: request => request.transaction,
    readyState: request => (request.isDone ? 'done' : 'pending'),
  },
  handlers: 'success error',
});
defineInterface<Request>('IDBOpenDBRequest', 'request', 'IDBRequest', { handlers: 'blocked upgradeneeded' });

/** One to open or delete a database has neither. */
export function newRequest(source: object | null, transaction: object | null) {
  const state = { kind: 'request', source, transaction, isDone: false, result: undefined, error: null } as const;
  return exposed<Request>(source ? 'IDBRequest' : 'IDBOpenDBRequest', state, transaction);
}

export function settle(request: Request, result: unknown, error: DOMException | null = null) {
  request.isDone = true;
  request.result = result;
  request.error = error;
}

export function fireSuccess(request: Request, result: unknown, afterwards?: Afterwards) {
  settle(request, result);
  fire(request.object, new Event('success'), afterwards);
}

export function fireError(request: Request, error: DOMException, afterwards?: Afterwards) {
  settle(request, undefined, error);
  fire(request.object, new Event('error', { bubbles: true, cancelable: true }), afterwards);
}

export function fireEnd(transaction: object, type: 'complete' | 'abort', afterwards?: Afterwards) {
  fire(transaction, new Event(type, { bubbles: type === 'abort' }), afterwards);
}

/** `unsigned long long`, as far as a float goes. */
function toVersion(value: unknown) {
  const whole = Math.trunc(+(value as number)) % 2 ** 64 || 0;
  return whole < 0 ? whole + 2 ** 64 : whole;
}

class IDBVersionChangeEvent extends Event {
  #oldVersion: number;
  #newVersion: number | null;

  constructor(type: string, init: IDBVersionChangeEventInit | undefined = undefined) {
    if (arguments.length === 0) {
      throw new TypeError("Failed to construct 'IDBVersionChangeEvent': 1 argument required, but only 0 present.");
    }
    super(type, init);
    const { newVersion, oldVersion } = toDictionary(init, 'IDBVersionChangeEventInit');
    this.#newVersion = newVersion == null ? null : toVersion(newVersion);
    this.#oldVersion = toVersion(oldVersion);
  }

  get oldVersion() {
    return this.#oldVersion;
  }

  get newVersion() {
    return this.#newVersion;
  }
}
Object.defineProperties(IDBVersionChangeEvent.prototype, {
  oldVersion: { enumerable: true },
  newVersion: { enumerable: true },
  [Symbol.toStringTag]: { value: 'IDBVersionChangeEvent', configurable: true },
});
interfaces.IDBVersionChangeEvent = IDBVersionChangeEvent;

export interface Change {
  oldVersion: number;
  newVersion: number | null;
}

export function fireVersionChange(target: object, type: string, change: Change, afterwards?: Afterwards) {
  fire(target, new IDBVersionChangeEvent(type, change), afterwards);
}
