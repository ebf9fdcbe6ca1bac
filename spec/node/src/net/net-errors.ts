// The errors of system calls on sockets, with Linux's numbers and Node's words.

import { ofNode } from '../internal/realm.ts';

const ERRORS = {
  EACCES: [-13, 'permission denied'],
  EADDRINUSE: [-98, 'address already in use'],
  EADDRNOTAVAIL: [-99, 'address not available'],
  ECANCELED: [-125, 'operation canceled'],
  ECONNREFUSED: [-111, 'connection refused'],
  ECONNRESET: [-104, 'connection reset by peer'],
  EPIPE: [-32, 'broken pipe'],
} as const;

export type Code = keyof typeof ERRORS;

export interface Address {
  address: string;
  port: number;
}

/** An error whose code, unlike that of a `coded` one, is no part of its name. */
export const plainError = (message: string, fields: object): Error & Record<string, any> =>
  Object.assign(ofNode(new Error(message)), fields);

export const hangUp = (message: string) => plainError(message, { code: 'ECONNRESET' });

export function socketError(syscall: string, code: Code, where?: Address): Error {
  const [errno, text] = ERRORS[code];
  const place = where ? ` ${where.address}${where.port > 0 ? `:${where.port}` : ''}` : '';
  const message = `${syscall} ${code}${syscall === 'listen' ? `: ${text}` : ''}${place}`;
  return plainError(message, { errno, code, syscall, ...where });
}
