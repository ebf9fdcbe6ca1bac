// `util.types`. https://nodejs.org/api/util.html#utiltypes

import { brand, lacks } from '../internal/natives.ts';

const is =
  (...brands: string[]) =>
  (value: unknown) =>
    brands.includes(brand(value)!);
const iterates = (tag: string) => (value: any) => brand(value) === 'Cursor' && value[Symbol.toStringTag] === tag;

export const types = {
  isArgumentsObject: is('Arguments'),
  isArrayBuffer: is('ArrayBuffer'),
  isAnyArrayBuffer: is('ArrayBuffer', 'SharedArrayBuffer'),
  isSharedArrayBuffer: is('SharedArrayBuffer'),
  isArrayBufferView: (value: unknown) => ArrayBuffer.isView(value),
  isTypedArray: (value: unknown) => ArrayBuffer.isView(value) && brand(value) !== 'DataView',
  isUint8Array: is('Uint8Array'),
  isDataView: is('DataView'),
  isAsyncFunction: is('AsyncFunction', 'AsyncGeneratorFunction'),
  isGeneratorFunction: is('GeneratorFunction', 'AsyncGeneratorFunction'),
  isGeneratorObject: is('Generator'),
  isBigIntObject: is('BigInt'),
  isBooleanObject: is('Boolean'),
  isNumberObject: is('Number'),
  isStringObject: is('String'),
  isSymbolObject: is('Symbol'),
  isBoxedPrimitive: is('BigInt', 'Boolean', 'Number', 'String', 'Symbol'),
  isDate: is('Date'),
  isMap: is('Map'),
  isSet: is('Set'),
  isWeakMap: is('WeakMap'),
  isWeakSet: is('WeakSet'),
  isMapIterator: iterates('Map Iterator'),
  isSetIterator: iterates('Set Iterator'),
  isModuleNamespaceObject: is('Module'),
  isNativeError: is('Error'),
  isPromise: is('Promise'),
  isProxy: is('Proxy'),
  isRegExp: is('RegExp'),
};

for (const type of 'Int8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float16 Float32 Float64 BigInt64 BigUint64'.split(
  ' ',
)) {
  Object.assign(types, { [`is${type}Array`]: is(`${type}Array`) });
}

lacks(types, 'util.types.', `isExternal isKeyObject isCryptoKey`);
