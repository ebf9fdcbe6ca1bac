// A stream as an async iterator, and an iterator as a stream.
// https://streams.spec.whatwg.org/#rs-asynciterator, https://webidl.spec.whatwg.org/#js-asynchronous-iterable

import { DONE, Deferred, ONE, type Outcome, type Settled, type Step, TypeError, adopted } from './streams-basics.ts';
import { apply, follows, isNode, isNode26, isObject, promised, react, resolved, then } from './streams-basics.ts';
import { DefaultController, Readable, Reader } from './streams-readable.ts';

const END = {};
const result = (value: unknown, done: boolean) => ({ value, done });

export class StreamIterator {
  #reader: Reader;
  #preventsCancel: boolean;
  #isFinished = false;
  /** Node's first step waits for a microtask. */
  #ongoing?: Settled;
  #hasBegun = false;

  constructor(stream: Readable, preventsCancel: boolean) {
    this.#reader = new Reader(stream);
    this.#reader.iterates = true;
    this.#preventsCancel = preventsCancel;
  }

  #inTurn(steps: () => Settled): Settled {
    this.#hasBegun = true;
    return (this.#ongoing = this.#ongoing ? then(this.#ongoing, steps, steps) : steps());
  }

  next(): Settled {
    if (isNode && !this.#hasBegun) this.#ongoing = resolved();
    const { stream } = this.#reader;
    const isAtHand = isNode && !this.#ongoing && stream?.state === 'readable' && stream.controller.queued > 0;
    // Node 26 hands out what is queued without making the next call wait.
    if (isAtHand && isNode26()) return this.#read();
    return this.#inTurn(() => (this.#isFinished ? resolved(result(undefined, true)) : this.#read()));
  }

  #read(): Settled {
    const next = new Deferred();
    const conclude = (value: unknown) => {
      this.#ongoing = undefined;
      this.#isFinished ||= value === END;
      return result(value === END ? undefined : value, value === END);
    };
    const fail = (error: unknown) => {
      conclude(END);
      throw error;
    };
    // Node has no promise of the bare chunk in between.
    const give = (value: unknown) => next.resolve(isNode ? conclude(value) : value);
    this.#reader.read({
      chunk: give,
      close: () => (this.#reader.release(), give(END)),
      error: error => (isNode && conclude(END), next.reject(error), this.#reader.release()),
    });
    return isNode ? next.promise : react(next.promise, conclude, fail);
  }

  return(value: unknown): Settled {
    const last = () => result(value, true);
    const leave = () => {
      if (this.#isFinished) return resolved(last());
      this.#isFinished = true;
      const cancelled = this.#preventsCancel ? undefined : this.#reader.stream!.cancel(value);
      this.#reader.release();
      if (isNode) return cancelled ? then(cancelled, last) : resolved(last());
      return cancelled && !follows('chromium') ? cancelled : resolved(cancelled);
    };
    return isNode ? this.#inTurn(leave) : react(this.#inTurn(leave), last);
  }
}

function requireResult(step: unknown): IteratorResult<unknown> {
  if (!isObject(step)) throw new TypeError('The result of an iterator must be an object');
  return step as IteratorResult<unknown>;
}

function methodOf(holder: any, key: PropertyKey): Step | undefined {
  const method = holder[key] ?? undefined;
  if (method !== undefined && typeof method !== 'function') throw new TypeError(`${String(key)} is not a function`);
  return method;
}

/** As `for await` adapts an iterator that is not async. */
function asAsync(iterator: Record<string, any>): Record<string, any> {
  const { next } = iterator;
  const unwrap = (step: unknown, closes: boolean) => {
    const { done, value } = requireResult(step);
    const close = (error: unknown) => {
      try {
        iterator.return?.();
      } catch {
        // The first error counts.
      }
      throw error;
    };
    return then(adopted(value), value => result(value, Boolean(done)), closes && !done ? close : undefined);
  };
  const leave = (reason: unknown) => {
    const method = methodOf(iterator, 'return');
    return method ? unwrap(apply(method, iterator, [reason]), false) : resolved(result(reason, true));
  };
  return {
    next: () => promised(() => unwrap(apply(next, iterator, []), true)),
    return: (reason: unknown) => promised(() => leave(reason)),
  };
}

/** Node 20 adapts it by a generator. */
async function* delegating(iterator: object): AsyncGenerator<unknown> {
  return yield* { [Symbol.iterator]: () => iterator as Iterator<unknown> };
}

/** https://streams.spec.whatwg.org/#readable-stream-from-iterable */
export function from(iterable: unknown): Readable {
  if (!isObject(iterable) && !(isNode && typeof iterable === 'string'))
    throw new TypeError('`ReadableStream.from` needs an object that is iterable');
  const ofAsync = methodOf(iterable, Symbol.asyncIterator);
  const open = ofAsync ?? methodOf(iterable, Symbol.iterator);
  if (!open) throw new TypeError('`ReadableStream.from` needs an object that is iterable');
  const given: unknown = apply(open, iterable, []);
  if (!isObject(given)) throw new TypeError('An iterator must be an object');
  const isDirect = isNode26();
  const iterator: Record<string, any> = ofAsync || isDirect ? given : isNode ? delegating(given) : asAsync(given);
  const { next } = iterator;

  const controller = new DefaultController(new Readable(), { mark: 0, size: ONE });
  const waitFor = (value: unknown) => (isNode ? adopted : resolved)(value);
  /** Node 20's steps are async functions. */
  const wrapped = (steps: () => Settled) => promised(() => (isNode && !isDirect ? resolved(steps()) : steps()));
  const take = (step: unknown) => {
    if (requireResult(step).done) controller.close();
    else controller.enqueue(requireResult(step).value);
  };
  const pull = () => wrapped(() => then(waitFor(apply(next, iterator, [])), take));
  /** Node 26 awaits a chunk that is an object, and has no promise of the whole step. */
  const pullDirectly = (): Outcome => (pulled, failed) => {
    const give = (chunk: unknown) => (controller.enqueue(chunk), pulled());
    const take = (step: unknown) => {
      try {
        if (requireResult(step).done) return controller.close();
        const { value } = requireResult(step);
        if (isObject(value)) then(adopted(value), give, failed);
        else give(value);
      } catch (error) {
        failed(error);
      }
    };
    then(
      promised(() => adopted(apply(next, iterator, []))),
      take,
      failed,
    );
  };
  const cancel = (reason: unknown) =>
    wrapped(() => {
      const method = methodOf(iterator, 'return');
      return method ? then(waitFor(apply(method, iterator, [reason])), step => void requireResult(step)) : resolved();
    });
  return controller.begin({ start: DONE, pull: isDirect ? pullDirectly : pull, cancel }).stream;
}
