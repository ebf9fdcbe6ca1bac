// DEFLATE and gzip of `node:zlib`. https://nodejs.org/api/zlib.html

import { bytesIn } from '../buffer/buffer-memory.ts';
import { Buffer, unpooled } from '../buffer/buffer.ts';
import { invalidType, requireType } from '../internal/errors.ts';
import { type Callback, assume, deflate, lacks, refuse, startIo } from '../internal/natives.ts';
import { ofNode } from '../internal/realm.ts';
import { Transform } from '../stream/stream-duplex.ts';
import { type AnyStream, type Options, inherit } from '../stream/stream-life.ts';

const ERRORS: Record<string, [number, string]> = {
  Z_DATA_ERROR: [-3, 'incorrect header check'],
  Z_BUF_ERROR: [-5, 'unexpected end of file'],
};

const constants = lacks(
  {
    ...{ Z_NO_FLUSH: 0, Z_PARTIAL_FLUSH: 1, Z_SYNC_FLUSH: 2, Z_FULL_FLUSH: 3, Z_FINISH: 4, Z_BLOCK: 5 },
    ...{ Z_OK: 0, Z_STREAM_END: 1, Z_DATA_ERROR: -3, Z_BUF_ERROR: -5, Z_DEFAULT_STRATEGY: 0, Z_DEFAULT_WINDOWBITS: 15 },
    ...{
      Z_NO_COMPRESSION: 0,
      Z_BEST_SPEED: 1,
      Z_BEST_COMPRESSION: 9,
      Z_DEFAULT_COMPRESSION: -1,
      Z_DEFAULT_CHUNK: 16384,
    },
    ...{ BROTLI_OPERATION_FLUSH: 1, BROTLI_PARAM_MODE: 0, BROTLI_PARAM_QUALITY: 1, ZSTD_e_flush: 1 },
  },
  'zlib.constants.',
  `Z_NEED_DICT Z_ERRNO Z_STREAM_ERROR Z_MEM_ERROR Z_VERSION_ERROR Z_FILTERED Z_HUFFMAN_ONLY Z_RLE Z_FIXED Z_MIN_WINDOWBITS
  Z_MAX_WINDOWBITS Z_MIN_CHUNK Z_MAX_CHUNK Z_MIN_LEVEL Z_MAX_LEVEL Z_DEFAULT_LEVEL Z_DEFAULT_MEMLEVEL BROTLI_OPERATION_PROCESS
  BROTLI_OPERATION_FINISH BROTLI_MODE_TEXT BROTLI_MODE_GENERIC BROTLI_PARAM_SIZE_HINT BROTLI_MAX_QUALITY BROTLI_MIN_QUALITY`,
);

function bytesOf(data: any): Uint8Array {
  if (typeof data === 'string' || data instanceof ArrayBuffer) return Buffer.from(data);
  if (ArrayBuffer.isView(data)) return bytesIn(data);
  throw invalidType('buffer', 'of type string or an instance of Buffer, TypedArray, DataView, or ArrayBuffer', data);
}

function convert(method: string, bytes: Uint8Array, options?: Options): Uint8Array {
  const odd = ['dictionary', 'info', 'maxOutputLength'].find(name => options?.[name]);
  if (odd) refuse(`the option \`${odd}\` of \`zlib\``);
  if (/^(deflate|gzip)/.test(method))
    assume("What `zlib` compresses can be read back, but need not be the bytes that Node's gives.");
  const own = method !== 'unzip' ? method : bytes[0] === 0x1f ? 'gunzip' : 'inflate';
  const result = deflate(own, bytes, options?.level >= 0 ? options!.level : 6);
  if (typeof result !== 'string') return unpooled(result);
  throw Object.assign(ofNode(new Error(ERRORS[result][1])), { errno: ERRORS[result][0], code: result });
}

/** Another thread does the work. */
function convertLater(method: string, bytes: Uint8Array, options: Options | undefined, callback: Callback): void {
  startIo(`the end of zlib.${method}`, () => {
    let result;
    try {
      result = convert(method, bytes, options);
    } catch (error) {
      return callback(error);
    }
    callback(null, result);
  });
}

function membersFor(method: string) {
  const name = method[0].toUpperCase() + method.slice(1);
  function Kind(this: AnyStream, options?: Options): AnyStream {
    if (!(this instanceof Kind)) return Reflect.construct(Kind, [options]);
    assume('A stream of `zlib` gives all its output when its input has ended.');
    const [stream, parts]: [AnyStream, Uint8Array[]] = [this, []];
    Transform.call(stream, {
      transform(chunk: Uint8Array, _: string, done: Callback) {
        parts.push(chunk);
        startIo(`the end of a write to zlib.${name}`, done);
      },
      flush: (done: Callback) => convertLater(method, Buffer.concat(parts), options, done),
    });
  }
  inherit(Object.defineProperty(Kind, 'name', { value: name }), Transform, {
    close(this: AnyStream, callback?: Callback) {
      if (callback) this.once('close', callback);
      this.destroy();
    },
  });
  lacks(Kind.prototype, "a zlib stream's ", 'flush params reset bytesWritten _handle _processChunk _chunkSize _closed');
  return {
    [name]: Kind,
    [`create${name}`]: (options?: Options) => Reflect.construct(Kind, [options]),
    [`${method}Sync`]: (data: unknown, options?: Options) => convert(method, bytesOf(data), options),
    [method](data: unknown, ...rest: any[]) {
      const callback = rest.pop();
      requireType(callback, 'function', 'callback');
      convertLater(method, bytesOf(data).slice(), rest[0], callback);
    },
  };
}

const METHODS = ['deflate', 'deflateRaw', 'gzip', 'inflate', 'inflateRaw', 'gunzip', 'unzip'];

export const zlib = lacks(
  Object.assign({ constants }, constants, ...METHODS.map(membersFor)),
  'zlib.',
  `crc32 crc32c BrotliCompress BrotliDecompress ZstdCompress ZstdDecompress brotliCompress brotliCompressSync brotliDecompress
  brotliDecompressSync zstdCompress zstdCompressSync zstdDecompress zstdDecompressSync createBrotliCompress
  createBrotliDecompress createZstdCompress createZstdDecompress codes ZipEntry ZipFile ZipBuffer createZipArchive
  createZipArchiveSync zipFiles getMaxZipContentSize setMaxZipContentSize`,
);
