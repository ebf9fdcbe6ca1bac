// `node:child_process`. Many packages load it and never start a process, so only that is refused.
// https://nodejs.org/api/child_process.html

import { EventEmitter } from '../events/emitter.ts';
import { hide, lacks, refuse } from '../internal/natives.ts';
import { promisified } from '../timers/timers.ts';

function refusing(name: string, length: number, holder = 'child_process.') {
  const refused = function () {
    refuse(`\`${holder}${name}\``);
  };
  return Object.defineProperties(refused, { name: { value: name }, length: { value: length } });
}

/** It is no process until its `spawn` is called, and tests use it as a stand-in for one. */
function ChildProcess(this: any): void {
  EventEmitter.call(this);
  Object.assign(this, { connected: false, signalCode: null, exitCode: null, killed: false, spawnfile: null });
}
Object.setPrototypeOf(ChildProcess, EventEmitter);
Object.setPrototypeOf(ChildProcess.prototype, EventEmitter.prototype);
for (const [name, length] of Object.entries({ spawn: 1, kill: 1, ref: 0, unref: 0 }))
  ChildProcess.prototype[name] = refusing(name, length, 'ChildProcess.prototype.');
lacks(ChildProcess.prototype, "a child process's ", '_handle');

const LENGTHS = { _forkChild: 2, exec: 3, execFile: 4, execFileSync: 3, execSync: 2, fork: 1, spawn: 3, spawnSync: 3 };

export const childProcess: Record<string, object> = { ChildProcess };
for (const [name, length] of Object.entries(LENGTHS)) childProcess[name] = refusing(name, length);
for (const name of ['exec', 'execFile']) hide(childProcess[name], promisified, refusing(name, 0));
