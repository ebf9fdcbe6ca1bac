// Where the bytes of a Buffer lie. `node/pool.rs` says why a small one moves to the pool only when the program asks.

import { isNode20, moveToPool } from '../internal/natives.ts';

/** The memory of a Buffer that Node would have cut from its pool. No program ever sees one. */
class Unplaced extends ArrayBuffer {}

/** A Buffer is pooled if it has fewer bytes than `limit`. */
const POOL = { limit: 32768, size: 65600, start: 32 };
const POOL_OF_NODE_20 = { limit: 4096, size: 8192, start: 8 };

/** ASSUMPTION: what `allocUnsafe` gives is full of this byte. It may hold anything, and zeros would hide a fault. */
export const JUNK = 0xa5;

export function newMemory(size: number): ArrayBuffer {
  return size > 0 && size < POOL.limit ? new Unplaced(size) : new ArrayBuffer(size);
}

/** A view's memory and its offset there, without moving it. The result must not reach the program. */
export function extentOf(view: ArrayBufferView): [memory: ArrayBuffer, offset: number] {
  const holder = view instanceof Uint8Array ? Uint8Array.prototype : view;
  return [Reflect.get(holder, 'buffer', view) as ArrayBuffer, Reflect.get(holder, 'byteOffset', view)];
}

/** The same, as the program finds them. */
export function placedExtentOf(view: Uint8Array): [memory: ArrayBuffer, offset: number] {
  const [memory] = extentOf(view);
  if (memory instanceof Unplaced) {
    const { limit, size, start } = isNode20('pool') ? POOL_OF_NODE_20 : POOL;
    if (memory.byteLength < limit) moveToPool(memory, size, start);
    else Object.setPrototypeOf(memory, ArrayBuffer.prototype);
  }
  return extentOf(view);
}

/** The bytes of any view, and no copy of them. */
export const bytesIn = (view: ArrayBufferView): Uint8Array => new Uint8Array(...extentOf(view), view.byteLength);

export function overlap(one: Uint8Array, other: Uint8Array): boolean {
  const [[memory, start], [theirs, theirStart]] = [extentOf(one), extentOf(other)];
  return memory === theirs && start < theirStart + other.length && theirStart < start + one.length;
}
