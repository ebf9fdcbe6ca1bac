// `node:util`. https://nodejs.org/api/util.html

import { onAbort, requireSignal } from '../internal/abort.ts';
import { isDeepEqual } from '../assert/deep-equal.ts';
import { coded, invalidType, isObject, requireType } from '../internal/errors.ts';
import { type Callback, assume, at, format, here, hide, lacks, process, refuse, show } from '../internal/natives.ts';
import { promisified } from '../timers/timers.ts';
import { types } from './types.ts';

function promisify(original: any): Callback {
  requireType(original, 'function', 'original');
  const custom = original[promisified];
  if (custom) requireType(custom, 'function', 'util.promisify.custom');
  function promising(this: unknown, ...values: unknown[]) {
    return new Promise((resolve, reject) => {
      original.call(this, ...values, (error: unknown, result: unknown) => (error ? reject(error) : resolve(result)));
    });
  }
  const result = custom || Object.setPrototypeOf(imitate(promising, original), Object.getPrototypeOf(original));
  if (result[promisified] !== result) hide(result, promisified, result);
  return result;
}
promisify.custom = promisified;

function imitate(copy: Callback, original: Callback, changes?: PropertyDescriptorMap): Callback {
  const { prototype, ...own } = Object.getOwnPropertyDescriptors(original);
  return Object.defineProperties(copy, { ...own, ...changes });
}

function callbackify(original: Callback): Callback {
  requireType(original, 'function', 'original');
  function callbackified(this: unknown, ...values: any[]) {
    const [place, callback] = [here(), values.pop()];
    if (typeof callback !== 'function') throw invalidType('last', 'of type function', callback);
    const answer = (...results: unknown[]) => at(place, () => process.nextTick(callback.bind(this), ...results));
    const falsy = (reason: unknown) =>
      at(place, () =>
        Object.assign(coded(Error, 'ERR_FALSY_VALUE_REJECTION', 'Promise was rejected with falsy value'), { reason }),
      );
    original.apply(this, values).then(
      (result: unknown) => answer(null, result),
      (reason: unknown) => answer(reason || falsy(reason)),
    );
  }
  const [name, length] = [`${original.name}Callbackified`, original.length + 1].map(value => ({
    value,
    configurable: true,
  }));
  return imitate(callbackified, original, { name, length });
}

function inherits(child: Callback, parent: Callback): void {
  if (child == null) throw invalidType('ctor', 'of type function', child);
  if (parent == null) throw invalidType('superCtor', 'of type function', parent);
  if (parent.prototype === undefined) throw invalidType('superCtor.prototype', 'of type object', undefined);
  hide(child, 'super_', parent);
  Object.setPrototypeOf(child.prototype, parent.prototype);
}

/** The options that are modelled only at their default values. */
const FIXED = {
  colors: false,
  compact: 3,
  sorted: false,
  getters: false,
  showProxy: false,
  customInspect: true,
  numericSeparator: false,
  maxStringLength: 10000,
};

function inspect(value: unknown, ...rest: any[]): string {
  const options = isObject(rest[0]) ? rest[0] : { showHidden: rest[0], depth: rest[1], colors: rest[2] };
  const odd = Object.entries(FIXED).find(([name, usual]) => options[name] !== undefined && options[name] !== usual);
  if (odd) refuse(`the option \`${odd[0]}\` of \`util.inspect\``);
  const { showHidden = false, depth = 2, maxArrayLength = 100, breakLength = 80 } = options;
  return show(value, showHidden, (depth ?? Infinity) + 1, maxArrayLength ?? Infinity, breakLength);
}
inspect.custom = Symbol.for('nodejs.util.inspect.custom');
lacks(inspect, 'util.inspect.', 'defaultOptions colors styles');

const warnedCodes = new Set<string>();

function deprecate(original: Callback, message: string, code?: string): Callback {
  let hasWarned = false;
  function deprecated(this: unknown, ...values: unknown[]): unknown {
    if (!hasWarned && !warnedCodes.has(code!)) process.emitWarning(message, 'DeprecationWarning', code);
    if (code !== undefined) warnedCodes.add(code);
    hasWarned = true;
    return new.target ? Reflect.construct(original, values, new.target) : Reflect.apply(original, this, values);
  }
  if (original.prototype) deprecated.prototype = original.prototype;
  return Object.setPrototypeOf(deprecated, original);
}

function styleText(_style: unknown, text: string, options?: { validateStream?: boolean }): string {
  requireType(text, 'string', 'text');
  if (options?.validateStream === false) refuse('`util.styleText` with `validateStream: false`');
  assume('The output is no terminal, so `util.styleText` adds no colours.');
  return text;
}

async function aborted(signal: AbortSignal): Promise<unknown> {
  requireSignal(signal, 'signal');
  return signal.aborted ? Promise.resolve() : new Promise(resolve => onAbort(signal, resolve as () => void));
}

/** NODE_DEBUG is not set. */
const debuglog = () => Object.assign(() => {}, { enabled: false });

/** Node 22 is the last that has these. A program that calls one is taken to need it. */
const REMOVED: Record<string, (value: any) => boolean> = {
  isBoolean: value => typeof value === 'boolean',
  isBuffer: value => value?.constructor?.isBuffer?.(value) === true,
  isDate: types.isDate,
  isError: value => types.isNativeError(value) || value instanceof Error,
  isFunction: value => typeof value === 'function',
  isNull: value => value === null,
  isNullOrUndefined: value => value == null,
  isNumber: value => typeof value === 'number',
  isObject,
  isPrimitive: value => !isObject(value) && typeof value !== 'function',
  isRegExp: types.isRegExp,
  isString: value => typeof value === 'string',
  isSymbol: value => typeof value === 'symbol',
  isUndefined: value => value === undefined,
};
const OLD = 'The program calls one of the `util.is…` functions, which Node 22 is the last to have.';
const removed = Object.entries(REMOVED).map(([name, is]) => [name, (value: unknown) => (assume(OLD), is(value))]);

function formatWithOptions(options: Record<string, unknown>, ...values: unknown[]): string {
  const odd = Object.keys(options).find(name => options[name] !== undefined && options[name] !== (FIXED as any)[name]);
  return odd && values.some(isObject)
    ? refuse(`the option \`${odd}\` of \`util.formatWithOptions\``)
    : format(...values);
}

function stripVTControlCharacters(text: string): string {
  requireType(text, 'string', 'str');
  // eslint-disable-next-line no-control-regex -- those are what it strips
  return text.replace(/(\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)/g, '');
}

export const util = lacks(
  {
    ...Object.fromEntries(removed),
    _extend: (target: object, source: unknown) => Object.assign(target, isObject(source) ? source : undefined),
    aborted,
    callbackify,
    debug: debuglog,
    debuglog,
    deprecate,
    format,
    formatWithOptions,
    inherits,
    inspect,
    isArray: Array.isArray,
    isDeepStrictEqual: (left: unknown, right: unknown, skipPrototype?: unknown) =>
      skipPrototype ? refuse('`util.isDeepStrictEqual` with `skipPrototype`') : isDeepEqual(left, right, 'strict'),
    promisify,
    stripVTControlCharacters,
    styleText,
    toUSVString: (text: unknown) => `${text}`.toWellFormed(),
    types,
    TextDecoder,
    TextEncoder,
  },
  'util.',
  `_errnoException _exceptionWithHostPort convertProcessSignalToExitCode getCallSites
  getSystemErrorMap getSystemErrorName getSystemErrorMessage markPromiseAsHandled
  transferableAbortSignal transferableAbortController parseEnv parseArgs MIMEType MIMEParams diff debounce throttle
  setTraceSigInt`,
);
