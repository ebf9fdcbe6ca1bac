// `node:tty`, in a process that has no terminal. https://nodejs.org/api/tty.html

import { assume, lacks } from '../internal/natives.ts';

function isatty(): boolean {
  assume('The standard output and error are not terminals.');
  return false;
}

export const tty = lacks({ isatty }, 'tty.', 'ReadStream WriteStream');
