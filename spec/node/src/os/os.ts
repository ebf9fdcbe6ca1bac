// `node:os`: a machine that runs Linux. https://nodejs.org/api/os.html

import { errno, priority, signals } from './constants.ts';
import { assume, lacks, process } from '../internal/natives.ts';

function availableParallelism(): number {
  assume('`os.availableParallelism()` is 4.');
  return 4;
}

export const os = lacks(
  {
    EOL: '\n',
    devNull: '/dev/null',
    tmpdir: () => '/tmp',
    homedir: () => '/home/user',
    hostname: () => 'localhost',
    platform: () => process.platform,
    arch: () => process.arch,
    type: () => 'Linux',
    endianness: () => 'LE',
    availableParallelism,
    cpus: () => Array.from({ length: availableParallelism() }, () => ({ model: 'unknown', speed: 0, times: {} })),
    release: () => '6.1.0',
    machine: () => 'x86_64',
    constants: { errno, priority, signals },
  },
  'os.',
  'freemem getPriority loadavg networkInterfaces setPriority totalmem userInfo uptime version',
);
