// `fs.createReadStream` and `fs.createWriteStream`. https://nodejs.org/api/fs.html#fscreatereadstreampath-options

import { Buffer, unpooled } from '../buffer/buffer.ts';
import { requireInteger } from '../internal/errors.ts';
import { type Callback, refuse, lacks } from '../internal/natives.ts';
import { finished } from '../stream/stream-finished.ts';
import { type AnyStream, type Options, inherit, tick, wasDestroyed } from '../stream/stream-life.ts';
import { stream } from '../stream/stream.ts';

const { Readable, Writable } = stream;
/** A read or a write is under way, and this is to follow it. */
const BUSY = Symbol('kIsPerformingIO');
const AFTER = Symbol('kIoDone');

/** They are made of the public operations, which is what lets a program replace those. */
export function fileStreams(fs: Options): Options {
  function prepare(file: AnyStream, path: unknown, given: Options | string | undefined, flags: string): Options {
    const options: Options = typeof given === 'string' ? { encoding: given } : { ...given };
    if (options.fs || (typeof options.fd === 'object' && options.fd))
      refuse('a file stream with its own `fs`, or on a `FileHandle`,');
    for (const bound of ['start', 'end'])
      if ((options[bound] ?? Infinity) !== Infinity) requireInteger(options[bound], bound, 0);
    Object.assign(file, { path, fd: options.fd ?? null, flags: options.flags ?? flags, pos: options.start });
    return { ...options, autoDestroy: options.autoClose ?? true };
  }

  /** Calls `start`, whose callback goes to `proceed` unless the stream has been destroyed by then. */
  function operate(file: AnyStream, start: (done: Callback) => void, proceed: Callback, giveUp?: Callback): void {
    file[BUSY] = true;
    start((error, count) => {
      file[BUSY] = false;
      if (!file.destroyed) return proceed(error, count);
      giveUp?.(error);
      file[AFTER]?.(error);
    });
  }

  const shared: ThisType<AnyStream> & Options = {
    _construct(done: Callback) {
      if (this.fd !== null) return done();
      fs.open(this.path, this.flags, (error: unknown, fd: number) => {
        if (error) return done(error);
        this.fd = fd;
        done();
        this.emit('open', fd);
        this.emit('ready');
      });
    },
    _destroy(reason: unknown, done: Callback) {
      const close = (failure?: unknown) => {
        if (this.fd === null) return done(reason || failure);
        fs.close(this.fd, (error: unknown) => done(error || reason || failure));
        this.fd = null;
      };
      if (this[BUSY]) this[AFTER] = close;
      else close();
    },
    get pending() {
      return this.fd === null;
    },
  };

  function ReadStream(this: AnyStream, path: unknown, given?: Options | string) {
    const options = prepare(this, path, given, 'r');
    Object.assign(this, { end: options.end ?? Infinity, bytesRead: 0 });
    Readable.call(this, { ...options, highWaterMark: options.highWaterMark ?? 65536 });
  }
  inherit(ReadStream, Readable, shared);
  inherit(ReadStream, Readable, {
    _read(this: AnyStream, wanted: number) {
      const size = Math.min(wanted, this.end - (this.pos ?? this.bytesRead) + 1);
      if (size <= 0) return void this.push(null);
      const room = Buffer.alloc(size);
      const received = (error: unknown, count: number) => {
        if (error) return this.destroy(error);
        if (this.pos !== undefined) this.pos += count;
        this.bytesRead += count;
        this.push(count > 0 ? unpooled(room.subarray(0, count)) : null);
      };
      operate(this, done => fs.read(this.fd, room, 0, size, this.pos ?? null, done), received);
    },
    close(this: AnyStream, callback?: Callback) {
      if (callback) finished(this, callback);
      this.destroy();
    },
  });

  function WriteStream(this: AnyStream, path: unknown, given?: Options | string) {
    const options = prepare(this, path, given, 'w');
    this.bytesWritten = 0;
    Writable.call(this, {
      ...options,
      decodeStrings: true,
      defaultEncoding: options.encoding ?? options.defaultEncoding,
    });
  }
  function write(file: AnyStream, chunks: Uint8Array[], callback: Callback): void {
    const position = file.pos ?? null;
    if (position !== null) for (const chunk of chunks) file.pos += chunk.length;
    const wrote = (error: unknown, count: number) => {
      if (!error) file.bytesWritten += count;
      callback(error);
    };
    const giveUp = (error: unknown) => callback(error || wasDestroyed('write'));
    const start = (done: Callback) =>
      chunks.length === 1
        ? fs.write(file.fd, chunks[0], 0, chunks[0].length, position, done)
        : fs.writev(file.fd, chunks, position, done);
    operate(file, start, wrote, giveUp);
  }
  inherit(WriteStream, Writable, shared);
  inherit(WriteStream, Writable, {
    _writev(this: AnyStream, writes: { chunk: Uint8Array }[], callback: Callback) {
      const chunks = writes.map(({ chunk }) => chunk);
      write(this, chunks, callback);
    },
    close(this: AnyStream, callback?: Callback) {
      if (callback && this.closed) return tick(callback);
      if (callback) this.on('close', callback);
      if (!this._writableState.autoDestroy) this.on('finish', () => this.destroy());
      this.end();
    },
  });
  WriteStream.prototype.destroySoon = WriteStream.prototype.end;
  for (const { prototype } of [ReadStream, WriteStream]) lacks(prototype, "a file stream's ", 'autoClose');

  return {
    ReadStream,
    WriteStream,
    createReadStream: (...values: unknown[]) => Reflect.construct(ReadStream, values),
    createWriteStream: (...values: unknown[]) => Reflect.construct(WriteStream, values),
  };
}
