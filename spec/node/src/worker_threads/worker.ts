// `Worker`, as its parent sees it. https://nodejs.org/api/worker_threads.html#class-worker

import { diagnostics } from '../diagnostics_channel/diagnostics.ts';
import { EventEmitter } from '../events/emitter.ts';
import { coded, invalidType, invalidValue, requireType } from '../internal/errors.ts';
import { type Callback, assume, lacks, process, refuse } from '../internal/natives.ts';
import { path } from '../path/path.ts';
import { stream } from '../stream/stream.ts';
import { type ThreadEvent, holdThread, receiveFrom, startThread, stopThread } from './threads.ts';
import { fileURLToPath } from '../url/url.ts';
import { errorFrom } from './worker-errors.ts';

type Options = Record<string, any>;
type Output = 'stdout' | 'stderr';

/** What a thread starts with. */
export interface Settings {
  parentPort: MessagePort;
  workerData: unknown;
  environmentData: Map<unknown, unknown>;
  /** After the executable's name. */
  argv: string[];
  env: Record<string, string>;
  name: string;
}

export const SHARE_ENV = Symbol.for('nodejs.worker_threads.SHARE_ENV');
export const EVAL_NAME = '[worker eval]';
export const environmentData = new Map<unknown, unknown>();

const [Channel, Url, Emitter] = [MessageChannel, URL, EventEmitter as any];
const tick = process.nextTick;
const announcements = diagnostics.channel('worker_threads');

function fileOf(given: unknown): string {
  const isUrl = given instanceof Url;
  if (isUrl && given.protocol === 'data:') refuse('a `data:` URL as the script of a worker thread');
  if (isUrl) return fileURLToPath(given);
  if (typeof given !== 'string') throw invalidType('filename', 'of type string or an instance of URL', given);
  if (/^(\/|\.\.?[\\/])/.test(given)) return path.resolve(given);
  const scheme = ['file://', 'data:text/javascript'].find(start => given.startsWith(start));
  const hint = scheme ? ` Wrap ${scheme.replace('text/javascript', '')} URLs with \`new URL\`.` : '';
  const rule = "must be an absolute path or a relative path starting with './' or '../'.";
  throw coded(TypeError, 'ERR_WORKER_PATH', `The worker script or module filename ${rule}${hint} Received "${given}"`);
}

function environmentOf(given: unknown): Record<string, string> {
  if (given === SHARE_ENV) refuse('`SHARE_ENV`');
  if (given != null && typeof given !== 'object')
    throw invalidType('options.env', 'of type object or one of undefined, null, or worker_threads.SHARE_ENV', given);
  return Object.fromEntries(Object.entries(given ?? process.env).map(([name, value]) => [name, `${value}`]));
}

function checkOptions(script: unknown, options: Options): void {
  for (const name of ['execArgv', 'argv'].filter(name => options[name] && !Array.isArray(options[name])))
    throw invalidType(`options.${name}`, 'an instance of Array', options[name]);
  if (options.eval && typeof script !== 'string')
    throw invalidValue('options.eval', options.eval, "must be false when 'filename' is not a string");
  if (options.name) requireType(options.name, 'string', 'options.name');
  if (options.execArgv?.length > 0) refuse('the option `execArgv` of a worker thread');
  if (options.stdin) refuse('the option `stdin` of a worker thread');
  if (options.resourceLimits) assume('No worker thread reaches its `resourceLimits`.');
}

export class Worker extends Emitter {
  /** Both are gone once it has exited. */
  #id = -1;
  #port: any;
  #name: string;
  #isReferenced = true;
  #isOnline = false;
  /** The port is started from the first, and is stopped only when the last `message` listener goes. */
  #isStopped = false;
  #isPortReferenced = false;
  #streams: Partial<Record<Output, any>> = {};
  /** The streams that are not piped to this thread's own, and whether each is being read. */
  #kept: Partial<Record<Output, boolean>> = {};

  constructor(script: unknown, options: Options = {}) {
    super();
    checkOptions(script, options);
    const file = options.eval ? undefined : fileOf(script);
    const [argv, env] = [[file ?? EVAL_NAME, ...(options.argv || []).map(String)], environmentOf(options.env)];
    const name = (this.#name = options.name ? options.name.trim() : 'WorkerThread');
    for (const output of ['stdout', 'stderr'] as const) if (options[output]) this.#kept[output] = false;

    const { port1, port2: parentPort } = new Channel();
    const settings: Settings = { parentPort, workerData: options.workerData, environmentData, argv, env, name };
    const transfer = [parentPort, ...(options.transferList || [])];
    const hear = (event: ThreadEvent, value: unknown) => this.#hear(event, value);
    this.#id = startThread(file ?? (script as string), !file, settings, transfer, (this.#port = port1), hear);
    for (const event of ['newListener', 'removeListener']) {
      this.on(event, (type: unknown) => {
        if (type !== 'message' || this.listenerCount(type) > 0) return;
        this.#isStopped = !(this.#isPortReferenced = event === 'newListener');
        this.#update();
      });
    }
    this.#update();
    tick(() => process.emit('worker', this));
    if (announcements.hasSubscribers) announcements.publish({ worker: this });
  }

  #relay = (message: unknown) => void this.emit('message', message);

  #update(): void {
    if (!this.#port) return;
    // ASSUMPTION: no message overtakes `online`, but in the callback of the exit. The two ports are polled in that order.
    this.#port[this.#isOnline && !this.#isStopped ? 'on' : 'off']('message', this.#relay);
    this.#port[this.#isPortReferenced ? 'ref' : 'unref']();
    holdThread(this.#id, this.#isReferenced || Object.values(this.#kept).includes(true));
  }

  /** Node does this in a port's listener, whose exception is thrown from a tick. */
  #guard(work: Callback): void {
    try {
      work();
    } catch (error) {
      tick(() => {
        throw error;
      });
    }
  }

  #hear(event: ThreadEvent, value: any): unknown {
    switch (event) {
      case 'online':
        this.#isOnline = true;
        this.#update();
        return this.#guard(() => this.emit('online'));
      case 'error':
        return this.#guard(() => this.emit('error', errorFrom(value)));
      case 'messages':
        for (let next; (next = receiveFrom(this.#port));) this.#guard(this.#relay.bind(this, next.message));
        return;
      case 'exit':
        return this.#exit(value);
      default:
        this.#guard(() => (event in this.#kept ? this.#stream(event) : this.#streams[event])?.push(value));
        return !(event in this.#kept);
    }
  }

  #exit(code: number): void {
    [this.#id, this.#port] = [-1, undefined];
    this.removeAllListeners('message');
    for (const output of Object.values(this.#streams)) output.push(null);
    this.emit('exit', code);
    this.removeAllListeners();
  }

  /** It is made only if it is needed. */
  #stream(name: Output) {
    if (this.#streams[name]) return this.#streams[name];
    const read = () => {
      if (this.#kept[name] !== false) return;
      this.#kept[name] = true;
      this.#update();
    };
    const made = (this.#streams[name] = stream.Readable({ read }));
    if (!(name in this.#kept)) made.resume();
    if (!this.#port) made.push(null);
    return made;
  }

  postMessage(...values: unknown[]): void {
    this.#port?.postMessage(...values);
  }

  terminate(callback?: unknown): Promise<number | void> {
    if (typeof callback === 'function') refuse('a callback for `terminate`, which only Node 20 calls,');
    this.ref();
    if (!this.#port) return Promise.resolve();
    stopThread(this.#id);
    return new Promise(resolve => this.once('exit', resolve));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.terminate();
  }

  ref(): void {
    this.#isReferenced = this.#isPortReferenced = true;
    this.#update();
  }

  unref(): void {
    this.#isReferenced = this.#isPortReferenced = false;
    this.#update();
  }

  get threadId(): number {
    return this.#id;
  }

  get threadName(): string | null {
    return this.#port ? this.#name : null;
  }

  get stdin(): null {
    return null;
  }

  get stdout() {
    return this.#stream('stdout');
  }

  get stderr() {
    return this.#stream('stderr');
  }
}

lacks(
  Worker.prototype,
  'worker.',
  'resourceLimits performance getHeapSnapshot getHeapStatistics cpuUsage startCpuProfile startHeapProfile',
);
