// `node:worker_threads`, and what a worker has before its entry runs. https://nodejs.org/api/worker_threads.html

import { coded } from '../internal/errors.ts';
import { brand, lacks, process, requireFrom } from '../internal/natives.ts';
import { receiveFrom, setThreadHooks } from './threads.ts';
import { EVAL_NAME, SHARE_ENV, type Settings, Worker, environmentData } from './worker.ts';
import { describeError } from './worker-errors.ts';

export const workerThreads = lacks(
  {
    isMainThread: true,
    isInternalThread: false,
    threadName: '',
    parentPort: null,
    workerData: null,
    threadId: 0,
    ...{ MessageChannel, MessagePort, BroadcastChannel, SHARE_ENV, Worker },
    receiveMessageOnPort(port: MessagePort) {
      if (brand(port) === 'MessagePort') return receiveFrom(port);
      throw coded(TypeError, 'ERR_INVALID_ARG_TYPE', 'The "port" argument must be a MessagePort instance');
    },
    setEnvironmentData(key: unknown, value: unknown): void {
      if (value === undefined) environmentData.delete(key);
      else environmentData.set(key, value);
    },
    getEnvironmentData: (key: unknown) => environmentData.get(key),
  },
  'worker_threads.',
  `markAsUncloneable markAsUntransferable isMarkedAsUntransferable moveMessagePortToContext resourceLimits
  postMessageToThread locks`,
);

const ofRequire = lacks(Object.create(Function.prototype), 'require.', 'resolve cache extensions');
const ofModule = lacks({}, 'module.', 'parent children paths filename require');

/** Code that is given as a string is a classic script, for which the names of CommonJS are globals. */
function defineCommonJs(source: number): void {
  const require = Object.setPrototypeOf((id: string) => requireFrom(source, id), ofRequire);
  const module = Object.assign(Object.create(ofModule), { id: EVAL_NAME, path: '.', exports: {}, loaded: false });
  Object.assign(globalThis, { require, module, exports: module.exports, __filename: EVAL_NAME, __dirname: '.' });
}

function forbid(what: string): never {
  throw coded(TypeError, 'ERR_WORKER_UNSUPPORTED_OPERATION', `${what} is not supported in workers`);
}

function start({ parentPort, workerData, name, ...given }: Settings, threadId: number, script?: number): void {
  Object.assign(workerThreads, { isMainThread: false, threadName: name, parentPort, workerData, threadId });
  for (const [key, value] of given.environmentData) environmentData.set(key, value);
  const { argv, env, umask } = process as typeof process & { argv: string[] };
  argv.splice(1, Infinity, ...given.argv);
  Object.assign(env, given.env);
  Object.assign(process, {
    abort: () => forbid('process.abort()'),
    chdir: () => forbid('process.chdir()'),
    umask: (mask?: unknown) => (mask === undefined ? umask() : forbid('Setting process.umask()')),
  });
  if (script !== undefined) defineCommonJs(script);
}

setThreadHooks(start, describeError);
