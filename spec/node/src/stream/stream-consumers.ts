// `node:stream/consumers`. https://nodejs.org/api/webstreams.html#utility-consumers

import { Buffer } from '../buffer/buffer.ts';
import { brand } from '../internal/natives.ts';

type Source = AsyncIterable<any>;

const { parse } = JSON;
/** In Node the bytes pass through a `Blob`, whose reading takes so many microtasks and no turn. */
const MICROTASKS_OF_A_BLOB = 4;

async function chunksOf(source: Source): Promise<any[]> {
  const chunks = [];
  for await (const chunk of source) chunks.push(chunk);
  return chunks;
}

/** As a `Blob` takes it. */
function bytesOf(chunk: any): Uint8Array {
  if (ArrayBuffer.isView(chunk)) return new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  return brand(chunk) === 'ArrayBuffer' ? new Uint8Array(chunk) : new TextEncoder().encode(`${chunk}`);
}

async function arrayBuffer(source: Source): Promise<ArrayBuffer> {
  const whole = new Uint8Array(Buffer.concat((await chunksOf(source)).map(bytesOf)));
  for (let left = MICROTASKS_OF_A_BLOB; left > 0; left--) await undefined;
  return whole.buffer;
}

async function blob(source: Source): Promise<Blob> {
  const chunks = [];
  for await (const chunk of source) chunks.push(chunk);
  return new Blob(chunks);
}

async function text(source: Source): Promise<string> {
  const decoder = new TextDecoder();
  let whole = '';
  for await (const chunk of source)
    whole += typeof chunk === 'string' ? chunk : decoder.decode(chunk, { stream: true });
  return whole + decoder.decode();
}

export const consumers = {
  arrayBuffer,
  blob,
  buffer: async (source: Source) => Buffer.from(await arrayBuffer(source)),
  bytes: async (source: Source) => new Uint8Array(await arrayBuffer(source)),
  text,
  json: async (source: Source) => parse(await text(source)),
};
