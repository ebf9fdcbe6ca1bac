// The hashes of `node:crypto`, and its random part, which follows the rules of `Math.random`.
// https://nodejs.org/api/crypto.html

import { bytesIn } from '../buffer/buffer-memory.ts';
import { Buffer, unpooled } from '../buffer/buffer.ts';
import { coded, invalidType, outOfRange, requireInteger, requireType } from '../internal/errors.ts';
import { compareBytes, digest, fillWithDraws, isVersion2, lacks, refuse } from '../internal/natives.ts';
import { type Callback, randomUUID as drawUUID, startIo } from '../internal/natives.ts';

const { random } = Math;

/** The thread pool does the work. */
function later(name: string, callback: unknown, work: () => unknown): undefined {
  requireType(callback, 'function', 'callback');
  startIo(`the end of crypto.${name}`, () => (callback as Callback)(null, work()));
}

function randomBytes(size: number): Uint8Array;
function randomBytes(size: number, callback?: unknown): Uint8Array | undefined;
function randomBytes(size: number, callback?: unknown): Uint8Array | undefined {
  requireInteger(size, 'size', 0);
  if (callback !== undefined && size > 0) return later('randomBytes', callback, () => randomBytes(size));
  if (callback !== undefined) return void (callback as Callback)(null, Buffer.alloc(0));
  if (isVersion2()) return fillWithDraws(Buffer.alloc(size));
  // A stored schedule of version 1 has one choice for all the bytes.
  let state = Math.floor(random() * 2 ** 32);
  const next = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 24;
  return unpooled(Array.from({ length: size }, next));
}

function randomUUID(): string {
  if (isVersion2()) return drawUUID();
  const bytes = randomBytes(16);
  [bytes[6], bytes[8]] = [0x40 | (bytes[6] & 0x0f), 0x80 | (bytes[8] & 0x3f)];
  return Buffer.from(bytes)
    .toString('hex')
    .replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function randomInt(...values: number[]): number {
  if (typeof values.at(-1) === 'function') refuse('`crypto.randomInt` with a callback');
  const [min, max] = values[1] === undefined ? [0, values[0]] : values;
  requireInteger(min, 'min', Number.MIN_SAFE_INTEGER);
  requireInteger(max, 'max', Number.MIN_SAFE_INTEGER);
  if (max <= min) throw outOfRange('max', `greater than the value of "min" (${min})`, max);
  return min + Math.floor(random() * (max - min));
}

class Hash {
  #algorithm: string;
  /** Undefined once the digest has been taken. */
  #parts?: Uint8Array[] = [];

  constructor(algorithm: string) {
    requireType(algorithm, 'string', 'algorithm');
    this.#algorithm = algorithm.toLowerCase().replace('-', '');
    if (!/^(md5|sha(1|224|256|384|512))$/.test(this.#algorithm)) refuse(`the hash \`${algorithm}\``);
  }

  #open(): Uint8Array[] {
    if (!this.#parts) throw coded(Error, 'ERR_CRYPTO_HASH_FINALIZED', 'Digest already called');
    return this.#parts;
  }

  update(data: string | ArrayBufferView, encoding?: string): this {
    if (typeof data === 'string') this.#open().push(Buffer.from(data, encoding));
    else if (ArrayBuffer.isView(data)) this.#open().push(bytesIn(data).slice());
    else throw invalidType('data', 'of type string or an instance of Buffer, TypedArray, or DataView', data);
    return this;
  }

  digest(encoding?: string): Uint8Array | string {
    const bytes = unpooled(digest(this.#algorithm, Buffer.concat(this.#open())));
    this.#parts = undefined;
    return Buffer.isEncoding(encoding) ? bytes.toString(encoding) : bytes;
  }

  copy(): Hash {
    return new Hash(this.#algorithm).update(Buffer.concat(this.#open()));
  }
}
/** A real one is a stream too. */
const OF_STREAM = `on once off addListener removeListener removeAllListeners emit listeners listenerCount pipe unpipe write end read
  push pause resume cork uncork destroy setEncoding readable writable _readableState _writableState`;
lacks(Hash.prototype, "a hash's ", OF_STREAM);

const createHash = (algorithm: string) => new Hash(algorithm);
const hash = (algorithm: string, data: string | ArrayBufferView, encoding = 'hex') =>
  new Hash(algorithm).update(data).digest(encoding);

/** RFC 2104. */
class Hmac {
  #inner: Hash;
  #outer: Hash;

  constructor(algorithm: string, key: string | ArrayBufferView) {
    const [given, size] = [
      typeof key === 'string' ? Buffer.from(key) : bytesIn(key),
      /384|512/.test(algorithm) ? 128 : 64,
    ];
    const block = new Uint8Array(size);
    block.set(given.length > size ? (new Hash(algorithm).update(given).digest() as Uint8Array) : given);
    [this.#inner, this.#outer] = [0x36, 0x5c].map(pad => new Hash(algorithm).update(block.map(byte => byte ^ pad)));
  }

  update(data: string | ArrayBufferView, encoding?: string): this {
    this.#inner.update(data, encoding);
    return this;
  }

  digest(encoding?: string): Uint8Array | string {
    return this.#outer.update(this.#inner.digest()).digest(encoding);
  }
}
lacks(Hmac.prototype, "a hash's ", OF_STREAM);

const createHmac = (algorithm: string, key: string | ArrayBufferView) => new Hmac(algorithm, key);

function timingSafeEqual(one: ArrayBufferView, other: ArrayBufferView): boolean {
  if (one.byteLength !== other.byteLength)
    throw coded(RangeError, 'ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH', 'Input buffers must have the same byte length');
  return compareBytes(bytesIn(one), bytesIn(other)) === 0;
}

function randomFillSync<T extends ArrayBufferView>(target: T, offset = 0, size?: number): T {
  const [bytes, unit] = [bytesIn(target), (target as { BYTES_PER_ELEMENT?: number }).BYTES_PER_ELEMENT ?? 1];
  requireInteger(offset * unit, 'offset', 0, bytes.length);
  if (size !== undefined) requireInteger((offset + size) * unit, 'size + offset', 0, bytes.length);
  fillWithDraws(bytes.subarray(offset * unit, size === undefined ? undefined : (offset + size) * unit));
  return target;
}

function randomFill(target: ArrayBufferView, ...rest: any[]): void {
  later('randomFill', rest.pop(), () => randomFillSync(target, ...rest));
}

const webcrypto = globalThis.crypto;
const getRandomValues = (target: Uint8Array<ArrayBuffer>) => webcrypto.getRandomValues(target);

/** Node's, of which only some are modelled. */
const HASHES = `
  RSA-MD5 RSA-RIPEMD160 RSA-SHA1 RSA-SHA1-2 RSA-SHA224 RSA-SHA256 RSA-SHA3-224 RSA-SHA3-256 RSA-SHA3-384 RSA-SHA3-512
  RSA-SHA384 RSA-SHA512 RSA-SHA512/224 RSA-SHA512/256 RSA-SM3 blake2b-512 blake2b512 blake2s-256 blake2s256
  id-rsassa-pkcs1-v1_5-with-sha3-224 id-rsassa-pkcs1-v1_5-with-sha3-256 id-rsassa-pkcs1-v1_5-with-sha3-384
  id-rsassa-pkcs1-v1_5-with-sha3-512 keccak-224 keccak-256 keccak-384 keccak-512 keccak-kmac-128 keccak-kmac-256
  keccak-kmac128 keccak-kmac256 md5 md5-sha1 md5WithRSAEncryption ripemd ripemd-160 ripemd160 ripemd160WithRSA rmd160
  sha-1 sha-224 sha-256 sha-256/192 sha-384 sha-512 sha-512/224 sha-512/256 sha1 sha1WithRSAEncryption sha2-224
  sha2-256 sha2-256/192 sha2-384 sha2-512 sha2-512/224 sha2-512/256 sha224 sha224WithRSAEncryption sha256 sha256-192
  sha256WithRSAEncryption sha3-224 sha3-256 sha3-384 sha3-512 sha384 sha384WithRSAEncryption sha512 sha512-224
  sha512-224WithRSAEncryption sha512-256 sha512-256WithRSAEncryption sha512WithRSAEncryption shake-128 shake-256
  shake128 shake256 sm3 sm3WithRSAEncryption ssl3-md5 ssl3-sha1
`;
const getHashes = () => [...HASHES.match(/\S+/g)!];

export const cryptoModule = lacks(
  {
    ...{ createHash, createHmac, getHashes, hash, timingSafeEqual },
    ...{ getRandomValues, randomBytes, randomFill, randomFillSync, randomInt, randomUUID, webcrypto },
  },
  'crypto.',
  `argon2 argon2Sync checkPrime checkPrimeSync createCipheriv createDecipheriv createDiffieHellman createDiffieHellmanGroup
  createECDH createMac createPrivateKey createPublicKey createSecretKey createSign createVerify
  diffieHellman generatePrime generatePrimeSync getCiphers getCipherInfo getCurves getDiffieHellman getMacs hkdf
  hkdfSync parsePKCS12 pbkdf2 pbkdf2Sync generateKeyPair generateKeyPairSync generateKey generateKeySync privateDecrypt
  privateEncrypt publicDecrypt publicEncrypt randomUUIDv7 scrypt scryptSync sign setEngine
  getFips setFips verify encapsulate decapsulate Certificate Cipheriv Decipheriv DiffieHellman
  DiffieHellmanGroup ECDH Hash Hmac KeyObject Sign Verify X509Certificate secureHeapUsed constants subtle fips prng
  pseudoRandomBytes rng`,
);
