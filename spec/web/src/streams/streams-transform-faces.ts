// The interfaces of transform streams, and of those for text.
// https://streams.spec.whatwg.org/#ts, https://encoding.spec.whatwg.org/#interface-textdecoderstream

import {
  Deferred,
  RangeError,
  TypeError,
  algorithm,
  apply,
  isNode,
  isObject,
  promised,
  resolved,
} from './streams-basics.ts';
import { callback, construct, defineInterface, dictionary, givenStrategy } from './streams-faces.ts';
import { illegalConstructor, newFaceOf, strategyOf, unwrapper } from './streams-faces.ts';
import { faceOfReadable } from './streams-readable-faces.ts';
import { Transform } from './streams-transform.ts';
import { faceOfWritable } from './streams-writable-faces.ts';

const [STREAM, CONTROLLER] = ['TransformStream', 'TransformStreamDefaultController'];
const [ENCODER, DECODER] = ['TextEncoderStream', 'TextDecoderStream'];

const [transformOf, controllerOf, encoderOf] = [STREAM, CONTROLLER, ENCODER].map(name => unwrapper<Transform>(name));
const decoderOf = unwrapper<{ stream: Transform; decoder: TextDecoder }>(DECODER);
const { TextDecoder } = globalThis;
const encoder = new TextEncoder();

export class TransformStream {
  constructor(transformer: unknown = undefined, ofInput: unknown = undefined, ofOutput: unknown = undefined) {
    if (transformer !== undefined && !isObject(transformer)) throw new TypeError('The transformer is not an object');
    const [input, output, members] = [givenStrategy(ofInput), givenStrategy(ofOutput), dictionary(transformer)];
    const [cancel, flush] = ['cancel', 'flush'].map(name => callback(members, name));
    const { readableType } = members;
    const [start, transform] = ['start', 'transform'].map(name => callback(members, name));
    if (members.writableType !== undefined || readableType !== undefined)
      throw new RangeError('A transformer takes no `readableType` or `writableType`');

    const [started, reading] = [new Deferred(), strategyOf(output, 0)];
    const stream = new Transform(started, strategyOf(input, 1), reading);
    const face = newFaceOf(stream, CONTROLLER);
    const passOn = (chunk: unknown) => promised(() => resolved(stream.enqueue(chunk)));
    stream.transformer = {
      transform: transform ? algorithm('transform', transformer, transform, face) : passOn,
      flush: algorithm('flush', transformer, flush, face),
      cancel: algorithm('cancel', transformer, cancel),
    };
    started.resolve(start && apply(start, transformer, [face]));
    return construct(this, STREAM, stream);
  }

  get readable() {
    return faceOfReadable(transformOf(this).readable);
  }

  get writable() {
    return faceOfWritable(transformOf(this).writable);
  }
}

export class TransformStreamDefaultController {
  constructor() {
    illegalConstructor();
  }

  get desiredSize() {
    return controllerOf(this).output.desiredSize;
  }

  enqueue(chunk: unknown = undefined) {
    controllerOf(this).enqueue(chunk);
  }

  error(error: unknown = undefined) {
    controllerOf(this).error(error);
  }

  terminate() {
    controllerOf(this).terminate();
  }
}

export class TextEncoderStream {
  constructor() {
    /** The first half of a pair of surrogates waits for the next chunk. */
    let held = '';
    const emit = (text: string, output: Transform) => void (text && output.enqueue(encoder.encode(text)));
    const encode = (chunk: unknown, output: Transform) => {
      const text = `${held}${chunk}`;
      held = (text.charCodeAt(text.length - 1) & 0xfc00) === 0xd800 ? text.slice(-1) : '';
      emit(held ? text.slice(0, -1) : text, output);
    };
    const stream = Transform.of(encode, output => emit(held, output));
    return construct(this, ENCODER, stream);
  }

  get encoding() {
    return encoderOf(this) && 'utf-8';
  }

  get readable() {
    return faceOfReadable(encoderOf(this).readable);
  }

  get writable() {
    return faceOfWritable(encoderOf(this).writable);
  }
}

export class TextDecoderStream {
  constructor(label: string | undefined = undefined, options: unknown = undefined) {
    const decoder = new TextDecoder(label, dictionary(options));
    const emit = (text: string, output: Transform) => void (text && output.enqueue(text));
    const stream = Transform.of(
      (chunk, output) => emit(decoder.decode((chunk ?? null) as BufferSource, { stream: true }), output),
      output => (emit(decoder.decode(), output), isNode ? output.terminate() : undefined),
    );
    return construct(this, DECODER, { stream, decoder });
  }

  get encoding() {
    return decoderOf(this).decoder.encoding;
  }

  get fatal() {
    return decoderOf(this).decoder.fatal;
  }

  get ignoreBOM() {
    return decoderOf(this).decoder.ignoreBOM;
  }

  get readable() {
    return faceOfReadable(decoderOf(this).stream.readable);
  }

  get writable() {
    return faceOfWritable(decoderOf(this).stream.writable);
  }
}

defineInterface(TransformStream, 'readable writable backpressure');
defineInterface(TransformStreamDefaultController);
defineInterface(TextEncoderStream, 'encoding readable writable');
defineInterface(TextDecoderStream, 'encoding fatal ignoreBOM readable writable');
