// `map`, `filter` and their like. https://nodejs.org/api/stream.html#readablemapfn-options
//
// Each awaits where Node's does, since a program can count the microtasks.

import { AbortError, onAbort, requireSignal } from '../internal/abort.ts';
import { coded, outOfRange, requireInteger, requireObject, requireType } from '../internal/errors.ts';
import { type Callback, hide } from '../internal/natives.ts';
import { whenFinished } from './stream-finished.ts';
import { from } from './stream-iterate.ts';
import { type AnyStream, type Options, isOld } from './stream-life.ts';
import { Readable } from './stream-readable.ts';

const [SKIP, END] = [Symbol('no value'), Symbol('the end')];

export function signalAmong(options?: Options): AbortSignal | undefined {
  if (options != null) requireObject(options, 'options');
  if (options?.signal != null) requireSignal(options.signal, 'options.signal');
  return options?.signal ?? undefined;
}

function requireActive(signal?: AbortSignal): void {
  if (signal?.aborted) throw new AbortError();
}

/** One side of a `map` waits here for the other. */
class Sleeper {
  #resolve?: () => void;

  sleep(): Promise<void> {
    return new Promise(resolve => (this.#resolve = resolve));
  }

  wake(): void {
    this.#resolve?.();
    this.#resolve = undefined;
  }
}

/** Calls `work` ahead of the consumer, and keeps the results in order. */
class Mapping {
  results: unknown[] = [];
  isOver = false;
  producer = new Sleeper();
  consumer = new Sleeper();
  #running = 0;
  #mostRunning: number;
  #mostResults: number;

  constructor(options?: Options) {
    this.#mostRunning = Math.floor(options?.concurrency ?? 1);
    const ahead = Math.floor(options?.highWaterMark ?? this.#mostRunning - 1);
    requireInteger(this.#mostRunning, 'options.concurrency', 1);
    requireInteger(ahead, 'options.highWaterMark', 0);
    this.#mostResults = ahead + this.#mostRunning;
  }

  #isFull(): boolean {
    return this.#running >= this.#mostRunning || this.results.length >= this.#mostResults;
  }

  makeRoom(): void {
    if (!this.isOver && !this.#isFull()) this.producer.wake();
  }

  #add(result: Promise<unknown>): void {
    const settled = (hasFailed: boolean) => () => {
      this.isOver ||= hasFailed;
      this.#running--;
      this.makeRoom();
    };
    this.#running++;
    result.then(settled(false), settled(true));
    this.results.push(result);
    this.consumer.wake();
  }

  async produce(source: AnyStream, work: Callback, signal: AbortSignal): Promise<void> {
    const given = { signal };
    try {
      for await (const chunk of source) {
        if (this.isOver) return;
        requireActive(signal);
        try {
          this.#add(Promise.resolve(work(chunk, given)));
        } catch (error) {
          this.#add(Promise.reject(error));
        }
        if (!this.isOver && this.#isFull()) await this.producer.sleep();
      }
      this.results.push(END);
    } catch (error) {
      this.#add(Promise.reject(error));
    } finally {
      this.isOver = true;
      this.consumer.wake();
    }
  }
}

function mapped(source: AnyStream, work: Callback, options?: Options): AsyncGenerator<any> {
  requireType(work, 'function', 'fn');
  const [outer, mapping] = [signalAmong(options), new Mapping(options)];
  return (async function* () {
    const signal = AbortSignal.any(outer ? [outer] : []);
    mapping.produce(source, work, signal);
    try {
      for (;;) {
        for (; mapping.results.length > 0; mapping.results.shift(), mapping.makeRoom()) {
          const result = await mapping.results[0];
          if (result === END) return;
          requireActive(signal);
          if (result !== SKIP) yield result;
        }
        await mapping.consumer.sleep();
      }
    } finally {
      mapping.isOver = true;
      mapping.producer.wake();
    }
  })();
}

function filtered(source: AnyStream, test: Callback, options?: Options): AsyncGenerator<any> {
  requireType(test, 'function', 'fn');
  return mapped(source, async (chunk, given) => ((await test(chunk, given)) ? chunk : SKIP), options);
}

async function* flattened(lists: AsyncIterable<any>): AsyncGenerator<unknown> {
  for await (const list of lists) yield* list;
}

/** The chunks after the first `count`, or else those. */
function sliced(source: AnyStream, count: unknown, options: Options | undefined, wantsRest: boolean) {
  const signal = signalAmong(options);
  let left = Number(count) || 0;
  if (left < 0) throw outOfRange('number', '>= 0', left);
  return (async function* () {
    requireActive(signal);
    for await (const chunk of source) {
      requireActive(signal);
      if (left-- <= 0 === wantsRest) yield chunk;
      if (left <= 0 && !wantsRest) return;
    }
  })();
}

/** Whether a chunk passes the test, or with `wantsChunk` the first that does. */
async function search(source: AnyStream, test: Callback, options: Options | undefined, wantsChunk: boolean) {
  for await (const chunk of filtered(source, test, options)) return wantsChunk ? chunk : true;
  return wantsChunk ? undefined : false;
}

const operators: ThisType<AnyStream> & Record<string, Callback> = {
  map(work, options) {
    return from(mapped(this, work, options));
  },
  filter(test, options) {
    return from(filtered(this, test, options));
  },
  flatMap(work, options) {
    return from(flattened(mapped(this, work, options)));
  },
  drop(count, options = undefined) {
    return from(sliced(this, count, options, true));
  },
  take(count, options = undefined) {
    return from(sliced(this, count, options, false));
  },
  some(test, options = undefined) {
    return search(this, test, options, false);
  },
  find(test, options) {
    return search(this, test, options, true);
  },
  async every(test, options = undefined) {
    requireType(test, 'function', 'fn');
    return !(await search(this, async (...values) => !(await test(...values)), options, false));
  },
  async forEach(work, options) {
    requireType(work, 'function', 'fn');
    await mapped(this, async (chunk, given) => (await work(chunk, given), SKIP), options).next();
  },
  async toArray(options) {
    const [signal, chunks] = [signalAmong(options), [] as unknown[]];
    for await (const chunk of this) {
      if (signal?.aborted) throw new AbortError(signal);
      chunks.push(chunk);
    }
    return chunks;
  },
  async reduce(reducer, total, options) {
    requireType(reducer, 'function', 'reducer');
    const [outer, controller] = [signalAmong(options), new AbortController()];
    if (outer?.aborted) {
      const error = new AbortError(outer);
      await whenFinished(this.once('error', () => {}).destroy(error));
      throw error;
    }
    onAbort(outer, () => controller.abort());
    let hasTotal = arguments.length > 1;
    try {
      for await (const chunk of this) {
        requireActive(outer);
        total = hasTotal ? await reducer(total, chunk, { signal: controller.signal }) : chunk;
        hasTotal = true;
      }
      if (!hasTotal) throw coded(TypeError, 'ERR_MISSING_ARGS', 'Reduce of an empty stream requires an initial value');
    } finally {
      controller.abort();
    }
    return total;
  },
};

for (const [name, operator] of Object.entries(operators)) hide(Readable.prototype, name, operator);

function asIndexedPairs(this: AnyStream, options: Options | undefined = undefined) {
  const signal = signalAmong(options);
  async function* pairs(source: AnyStream, index = 0) {
    for await (const chunk of source) yield (requireActive(signal), [index++, chunk]);
  }
  return from(pairs(this));
}

// Only Node 20 has it, and the version is not asked for until it matters.
Object.defineProperty(Readable.prototype, asIndexedPairs.name, {
  configurable: true,
  get() {
    if (isOld()) hide(Readable.prototype, asIndexedPairs.name, asIndexedPairs);
    return isOld() ? asIndexedPairs : undefined;
  },
  set(value: unknown) {
    hide(this, asIndexedPairs.name, value);
  },
});
