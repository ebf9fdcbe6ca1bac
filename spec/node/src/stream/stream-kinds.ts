// What Node's functions take for a stream, and how far one has got. They go by shape, since many streams are not Node's own.
//
// An answer is null where the value has no such side.

import { brand, refuse } from '../internal/natives.ts';

const has = (value: any, ...methods: string[]) => methods.every(name => typeof value?.[name] === 'function');
/** A stream may give these answers itself. */
const own = (value: any, question: string) => value?.[Symbol.for(`nodejs.stream.${question}`)];
export const DESTROYED_MARK = Symbol.for('nodejs.stream.destroyed');

export const isStream = (value: any) =>
  Boolean(value?._readableState || value?._writableState) || has(value, 'write', 'on') || has(value, 'pipe', 'on');

/** A `Writable` has a `pipe` too. */
export const hasOutput = (value: any) =>
  has(value, 'pipe', 'on') &&
  (!value._writableState || (Boolean(value._readableState) && value._readableState.readable !== false));

export const hasInput = (value: any) =>
  has(value, 'write', 'on') && (!value._readableState || value._writableState?.writable !== false);

export const isDuplex = (value: any) => has(value, 'pipe', 'write', 'on') && Boolean(value._readableState);
export const isRequest = (value: any) => Boolean(value?.setHeader) && has(value, 'abort');
export const isResponse = (value: any) => typeof value?._closed === 'boolean' && has(value, 'writeHead');

export const isWebPair = (value: unknown) => /^(Transform|Text(En|De)coder)Stream$/.test(brand(value) ?? '');
export const isWebSide = (value: unknown) => /^(Read|Writ)ableStream$/.test(brand(value) ?? '');

export function refuseWebStream(value: any): void {
  const isWeb = (it: any) => !isStream(it) && (it instanceof Object ? 'getReader' in it || 'getWriter' in it : false);
  if (isWeb(value) || isWeb(value?.readable)) refuse('a Web stream in this function of `node:stream`');
}

export function isDestroyed(stream: any): boolean | null {
  if (!isStream(stream)) return null;
  return Boolean(
    stream.destroyed || stream[DESTROYED_MARK] || (stream._writableState ?? stream._readableState)?.destroyed,
  );
}

/** With `isLenient`, a side that has only its event left to emit counts too. */
function hasReached(side: any, flag: string, isLenient: boolean): boolean | null {
  if (side?.errored) return false;
  if (typeof side?.[flag] !== 'boolean') return null;
  return side[flag] || (isLenient && side.ended === true && side.length === 0);
}

export const hasEnded = (stream: any, isLenient = false) =>
  hasOutput(stream) ? hasReached(stream._readableState, 'endEmitted', isLenient) : null;

export const hasFinished = (stream: any, isLenient = false) =>
  hasInput(stream)
    ? stream.writableFinished === true || hasReached(stream._writableState, 'finished', isLenient)
    : null;

export function isReadable(stream: any): boolean | null {
  if (own(stream, 'readable') != null) return own(stream, 'readable');
  if (typeof stream?.readable !== 'boolean') return null;
  return !isDestroyed(stream) && hasOutput(stream) && stream.readable && !hasEnded(stream);
}

export function isWritable(stream: any): boolean | null {
  if (own(stream, 'writable') != null) return own(stream, 'writable');
  if (typeof stream?.writable !== 'boolean') return null;
  const isEnding = () => stream.writableEnded === true || hasReached(stream._writableState, 'ended', false);
  return !isDestroyed(stream) && hasInput(stream) && stream.writable && !isEnding();
}

export const isDisturbed = (stream: any) =>
  Boolean(own(stream, 'disturbed') ?? (stream?.readableDidRead || stream?.readableAborted));

export function isErrored(stream: any): boolean {
  const [output, input] = [stream?._readableState, stream?._writableState];
  const told = own(stream, 'errored') ?? stream?.readableErrored ?? stream?.writableErrored;
  return Boolean(told ?? output?.errorEmitted ?? input?.errorEmitted ?? output?.errored ?? input?.errored);
}

/** Old streams keep only whether they have failed, which is no error. */
export function errorOf(stream: any): unknown {
  const error =
    stream.writableErrored ||
    stream._writableState?.errored ||
    stream.readableErrored ||
    stream._readableState?.errored;
  return typeof error === 'boolean' ? undefined : error || undefined;
}

export function isClosed(stream: any): boolean {
  if (typeof stream.closed === 'boolean') return stream.closed;
  return Boolean(
    stream._writableState?.closed || stream._readableState?.closed || (stream.setHeader && stream._closed),
  );
}

export function willClose(stream: any): boolean {
  const side = stream._writableState ?? stream._readableState;
  return side ? Boolean(side.autoDestroy && side.emitClose && side.closed === false) : isResponse(stream);
}
