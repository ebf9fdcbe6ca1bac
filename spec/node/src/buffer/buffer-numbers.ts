// A Buffer's `readUInt16LE`, `writeUInt16LE` and their like.

import { extentOf } from './buffer-memory.ts';
import { coded, outOfRange, requireInteger, requireNumber } from '../internal/errors.ts';
import { type Callback, callWatcher, hide } from '../internal/natives.ts';

/** The most bytes of an integer whose size is an argument. */
const WIDEST = 6;

function viewAt(bytes: Uint8Array, offset: number, size: number): any {
  if (bytes.length < size)
    throw coded(RangeError, 'ERR_BUFFER_OUT_OF_BOUNDS', 'Attempt to access memory outside buffer bounds');
  requireInteger(offset, 'offset', 0, bytes.length - size);
  return new DataView(...extentOf(bytes.subarray(offset)), size);
}

const rangeOf = (bits: number, isSigned: boolean): [number, number] =>
  isSigned ? [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1] : [0, 2 ** bits - 1];

/** The places of a number's bytes, the highest first. */
function placesOf(size: number, isLittle: boolean): number[] {
  return Array.from({ length: size }, (_, index) => (isLittle ? size - 1 - index : index));
}

function readWide(view: DataView, isLittle: boolean, isSigned: boolean): bigint {
  const bits = placesOf(view.byteLength, isLittle).reduce((sum, at) => (sum << 8n) | BigInt(view.getUint8(at)), 0n);
  return isSigned ? BigInt.asIntN(8 * view.byteLength, bits) : bits;
}

function writeWide(view: DataView, isLittle: boolean, value: bigint): void {
  placesOf(view.byteLength, !isLittle).forEach((at, index) =>
    view.setUint8(at, Number((value >> BigInt(8 * index)) & 255n)),
  );
}

type Methods = (isLittle: boolean) => Record<'read' | 'write', (this: Uint8Array, ...values: any[]) => unknown>;

/** By way of DataView. */
const ofType =
  (type: string, size: number, range?: [number, number]): Methods =>
  isLittle => ({
    read(offset = 0) {
      return viewAt(this, offset, size)[`get${type}`](0, isLittle);
    },
    write(value, offset = 0) {
      if (range) requireNumber(+value || 0, 'value', ...range);
      viewAt(this, offset, size)[`set${type}`](0, value, isLittle);
      return offset + size;
    },
  });

const ofAnySize =
  (isSigned: boolean): Methods =>
  isLittle => ({
    read(offset, size) {
      requireInteger(size, 'byteLength', 1, WIDEST);
      return Number(readWide(viewAt(this, offset, size), isLittle, isSigned));
    },
    write(value, offset, size) {
      requireInteger(size, 'byteLength', 1, WIDEST);
      requireNumber(+value || 0, 'value', ...rangeOf(8 * size, isSigned));
      writeWide(viewAt(this, offset, size), isLittle, BigInt(Math.trunc(value) || 0));
      return offset + size;
    },
  });

const ofBigInt =
  (isSigned: boolean): Methods =>
  isLittle => ({
    read(offset = 0) {
      return readWide(viewAt(this, offset, 8), isLittle, isSigned);
    },
    write(value, offset = 0) {
      const range = isSigned ? '>= -(2n ** 63n) and < 2n ** 63n' : '>= 0n and < 2n ** 64n';
      if ((isSigned ? BigInt.asIntN : BigInt.asUintN)(64, value) !== value) throw outOfRange('value', range, value);
      writeWide(viewAt(this, offset, 8), isLittle, value);
      return offset + 8;
    },
  });

const swap = (size: number): Callback =>
  function (this: Uint8Array) {
    if (this.length % size !== 0)
      throw coded(RangeError, 'ERR_INVALID_BUFFER_SIZE', `Buffer size must be a multiple of ${8 * size}-bits`);
    callWatcher();
    for (let start = 0; start < this.length; start += size) this.subarray(start, start + size).reverse();
    return this;
  };

export function defineNumbers(prototype: object): void {
  function define(name: string, methods: Methods): void {
    for (const order of name.endsWith('Int8') ? [''] : ['LE', 'BE'])
      for (const [verb, method] of Object.entries(methods(order === 'LE')))
        for (const spelling of new Set([name, name.replace('UInt', 'Uint')]))
          hide(prototype, verb + spelling + order, method);
  }
  for (const isSigned of [false, true]) {
    const name = isSigned ? 'Int' : 'UInt';
    for (const bits of [8, 16, 32])
      define(name + bits, ofType(`${isSigned ? 'Int' : 'Uint'}${bits}`, bits / 8, rangeOf(bits, isSigned)));
    define(name, ofAnySize(isSigned));
    define(`Big${name}64`, ofBigInt(isSigned));
  }
  define('Float', ofType('Float32', 4));
  define('Double', ofType('Float64', 8));
  for (const bits of [16, 32, 64]) hide(prototype, `swap${bits}`, swap(bits / 8));
}
