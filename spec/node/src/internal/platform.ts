// The modules that only hand out globals.

import { lacks, process } from './natives.ts';

export const processModule = process;
export const consoleModule = console;

export const workerThreads = lacks(
  { isMainThread: true, parentPort: null, workerData: null, threadId: 0, MessageChannel, MessagePort },
  'worker_threads.',
  `isInternalThread markAsUncloneable markAsUntransferable isMarkedAsUntransferable moveMessagePortToContext
  receiveMessageOnPort resourceLimits postMessageToThread threadName SHARE_ENV Worker BroadcastChannel setEnvironmentData
  getEnvironmentData locks`,
);
