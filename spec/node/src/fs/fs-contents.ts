// The operations of `fs` that move data, and the system calls that each takes. https://nodejs.org/api/fs.html

import { throwIfAborted } from '../internal/abort.ts';
import { bytesIn } from '../buffer/buffer-memory.ts';
import { Buffer } from '../buffer/buffer.ts';
import { invalidType, isObject, requireInteger } from '../internal/errors.ts';
import { type Form, encoded, flagsOf, onDescriptor, opened, operation, optionsOf, targetOf } from './fs-arguments.ts';
import { EVENT_LOOP, type Loan, type Operation, type Steps } from './fs-pool.ts';
import { OpenFile, constants, isFolder, sizeOf, systemError } from './fs-tree.ts';
import { isNode20, isVersion2, refuse } from '../internal/natives.ts';

/** The most that `readFile` reads in one call, and that the promised `writeFile` writes. */
const CHUNK = 512 * 1024;
const VIEW = 'an instance of Buffer, TypedArray, or DataView';

const isLarge = (size: number) => size > CHUNK && isVersion2();

/** Node 26 does some operations without returning to the loop, and looks at their signal only at the end. */
const takesOneTrip = () => isVersion2() && !isNode20('files');

/** The pause between two system calls, in which an abort takes effect. */
function* heed(signal?: AbortSignal): Steps<void> {
  if (signal) yield EVENT_LOOP;
  throwIfAborted(signal);
  yield;
}

/** A string is the operation's own. A buffer stays the program's, which may change it. */
function lend(data: any, encoding?: string): Loan {
  if (typeof data === 'string') return { bytes: Buffer.from(data, encoding) };
  if (ArrayBuffer.isView(data)) return { bytes: bytesIn(data), original: bytesIn(data) };
  if (data?.[Symbol.iterator] || data?.[Symbol.asyncIterator]) refuse('writing an iterable to a file');
  throw invalidType('data', `of type string or ${VIEW}`, data);
}

export function readFile(this: Form, given: unknown, more?: unknown): Operation {
  const [target, options, form] = [targetOf(given), optionsOf(more), this];
  const [flags, signal] = [flagsOf(options.flag ?? 'r'), form === 'sync' ? undefined : options.signal];
  if (options.buffer !== undefined) refuse('the option `buffer` of `fs.readFile`');
  const isOneTrip = signal && typeof target === 'string' && takesOneTrip();
  const reading = operation(typeof target === 'number' || flags !== constants.O_RDONLY, [target], function* () {
    const file = typeof target === 'number' ? opened(target, 'fstat') : new OpenFile(target, flags);
    if (isFolder(file.entry) && typeof target === 'string') throw systemError('EISDIR', ['read', target]);
    if (signal && !isOneTrip) yield* heed(signal);
    const size = sizeOf(file.entry);
    let bytes: Uint8Array;
    if (form !== 'sync' && isLarge(size)) {
      const parts: Uint8Array[] = [];
      for (let left = size; left > 0 && parts.at(-1)?.length !== 0; left -= parts.at(-1)!.length) {
        yield* heed(signal);
        parts.push(file.read(Math.min(left, CHUNK)));
      }
      bytes = Buffer.concat(parts);
    } else {
      yield;
      bytes = file.read(size || Infinity);
      if (isOneTrip) yield EVENT_LOOP;
      if (isOneTrip) throwIfAborted(signal);
    }
    const result = encoded(bytes, options.encoding);
    return form === 'sync' && typeof result !== 'string' ? Buffer.from(result) : result;
  });
  return { ...reading, signal };
}

/** The file is emptied when it is opened, so another operation may find it so. */
export function writeFile(this: Form, given: unknown, data: unknown, more?: unknown): Operation {
  const [target, options] = [targetOf(given), optionsOf(more)];
  const [loan, flags] = [lend(data, options.encoding), flagsOf(options.flag || 'w')];
  const [{ length }, signal] = [loan.bytes, this === 'sync' ? undefined : options.signal];
  const isChunked = this === 'promise' && isLarge(length);
  const isOneTrip = signal && typeof target === 'string' && !isChunked && !options.flush && takesOneTrip();
  const writing = operation(true, [target], function* () {
    const isOpen = typeof target === 'number';
    const file = isOpen ? opened(target, 'write') : new OpenFile(target, flags, undefined, options.mode);
    yield* heed(isOneTrip || (signal && isOpen && isVersion2()) ? undefined : signal);
    file.write(isChunked ? loan.bytes.subarray(0, CHUNK) : loan.bytes);
    for (let start = CHUNK; isChunked && start < length; start += CHUNK) {
      yield* heed(signal);
      file.write(loan.bytes.subarray(start, start + CHUNK));
    }
    if (isOneTrip) yield EVENT_LOOP;
    if (isOneTrip) throwIfAborted(signal);
  });
  return { ...writing, signal, loans: [Object.assign(loan, { wasCopiedInVersion1: true })] };
}

export function appendFile(this: Form, given: unknown, data: unknown, more?: unknown): Operation {
  const options = optionsOf(more);
  return writeFile.call(this, given, data, { ...options, flag: options.flag || 'a' });
}

const positionOf = (position: any) =>
  /number|bigint/.test(typeof position) && position >= 0 ? Number(position) : undefined;

/** The part of a buffer and the place in the file, from either the list or the options that `read` and `write` take. */
function rangeOf(buffer: unknown, rest: any[]): [Uint8Array, number | undefined] {
  if (!ArrayBuffer.isView(buffer)) throw invalidType('buffer', VIEW, buffer);
  const { offset, length, position } = isObject(rest[0])
    ? rest[0]
    : { offset: rest[0], length: rest[1], position: rest[2] };
  const [bytes, start] = [bytesIn(buffer), offset ?? 0];
  requireInteger(start, 'offset', 0, bytes.length);
  if (length != null) requireInteger(length, 'length', 0, bytes.length - start);
  return [bytes.subarray(start, start + (length ?? bytes.length)), positionOf(position)];
}

export function read(fd: number, buffer: unknown, ...rest: unknown[]): Operation {
  const [room, position] = rangeOf(buffer, rest);
  const reading = onDescriptor('read', fd, file => {
    const bytes = file.read(room.length, position);
    room.set(bytes);
    return bytes.length;
  });
  return { ...reading, room };
}

export function write(fd: number, data: unknown, ...rest: any[]): Operation {
  const [part, position] = typeof data === 'string' ? [data, positionOf(rest[0])] : rangeOf(data, rest);
  const loan = lend(part, rest[1]);
  return { ...onDescriptor('write', fd, file => file.write(loan.bytes, position)), loans: [loan] };
}

export function writev(fd: number, buffers: unknown, position?: unknown): Operation {
  if (!Array.isArray(buffers) || !buffers.every(buffer => ArrayBuffer.isView(buffer)))
    throw invalidType('buffers', 'an ArrayBufferView[]', buffers);
  const loans = buffers.map(buffer => lend(buffer));
  const whole = () => Buffer.concat(loans.map(loan => loan.bytes));
  return { ...onDescriptor('write', fd, file => file.write(whole(), positionOf(position))), loans };
}
