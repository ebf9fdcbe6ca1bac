// The modules that only hand out globals.

import { lacks, process } from './natives.ts';

export const processModule = process;
export const consoleModule = console;

export const workerThreads = lacks(
  {
    isMainThread: true,
    isInternalThread: false,
    threadName: '',
    parentPort: null,
    workerData: null,
    threadId: 0,
    MessageChannel,
    MessagePort,
    BroadcastChannel,
  },
  'worker_threads.',
  `markAsUncloneable markAsUntransferable isMarkedAsUntransferable moveMessagePortToContext
  receiveMessageOnPort resourceLimits postMessageToThread SHARE_ENV Worker setEnvironmentData
  getEnvironmentData locks`,
);
