// The hashes of `node:crypto`, and its random part, which follows the rules of `Math.random`.
// https://nodejs.org/api/crypto.html

import { bytesIn } from '../buffer/buffer-memory.ts';
import { Buffer, unpooled } from '../buffer/buffer.ts';
import { coded, invalidType, outOfRange, requireInteger, requireType } from '../internal/errors.ts';
import { digest, fillWithDraws, isVersion2, lacks, randomUUID as drawUUID, refuse } from '../internal/natives.ts';

const { random } = Math;

function randomBytes(size: number, callback?: unknown): Uint8Array {
  if (callback !== undefined) refuse('`crypto.randomBytes` with a callback');
  requireInteger(size, 'size', 0);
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
}
lacks(Hash.prototype, "a hash's ", 'copy on once pipe write end read setEncoding');

const createHash = (algorithm: string) => new Hash(algorithm);

export const cryptoModule = lacks(
  { createHash, randomBytes, randomInt, randomUUID },
  'crypto.',
  `argon2 argon2Sync checkPrime checkPrimeSync createCipheriv createDecipheriv createDiffieHellman createDiffieHellmanGroup
  createECDH createHmac createMac createPrivateKey createPublicKey createSecretKey createSign createVerify
  diffieHellman generatePrime generatePrimeSync getCiphers getCipherInfo getCurves getDiffieHellman getHashes getMacs hkdf
  hkdfSync parsePKCS12 pbkdf2 pbkdf2Sync generateKeyPair generateKeyPairSync generateKey generateKeySync privateDecrypt
  privateEncrypt publicDecrypt publicEncrypt randomFill randomFillSync randomUUIDv7 scrypt scryptSync sign setEngine
  timingSafeEqual getFips setFips verify hash encapsulate decapsulate Certificate Cipheriv Decipheriv DiffieHellman
  DiffieHellmanGroup ECDH Hash Hmac KeyObject Sign Verify X509Certificate secureHeapUsed constants webcrypto subtle
  getRandomValues`,
);
