// `node:os`: a machine that runs Linux. https://nodejs.org/api/os.html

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
  },
  'os.',
  'cpus freemem getPriority loadavg networkInterfaces release setPriority totalmem userInfo uptime version machine constants',
);
