// `node:assert` and `node:assert/strict`. https://nodejs.org/api/assert.html

import { AssertionError, type Failure, explain, quote } from './assertion-error.ts';
import { isDeepEqual } from './deep-equal.ts';
import { coded, invalidType, invalidValue, isObject, received, requireType } from '../internal/errors.ts';
import { type Callback, at, callingText, format, here, lacks } from '../internal/natives.ts';
import { isError } from '../internal/realm.ts';
import { types } from '../util/types.ts';

/** What a call gives in place of the default message: an error, a function of the two values, or a format. */
function chosenMessage([message, ...rest]: any[], { actual, expected }: Failure): unknown {
  if (isError(message)) throw message;
  if (typeof message === 'function') return message(actual, expected);
  return typeof message === 'string' && rest.length > 0 ? format(message, ...rest) : message;
}

function failWith(failure: Failure, given: unknown[], byDefault?: () => string): never {
  const message = chosenMessage(given, failure);
  const error = new AssertionError({ ...failure, message: message ?? byDefault?.() });
  error.generatedMessage = message == null;
  throw error;
}

/** The call that failed, up to its closing bracket. */
function failedCall(): string {
  const text = callingText();
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/(["'`])(?:\\.|(?!\1).)*\1|[()]/g)) {
    if (token === '(') depth++;
    else if (token === ')' && --depth === 0) return text.slice(0, index + 1);
  }
  return text.split('\n')[0];
}

function check(...values: unknown[]): void {
  if (values[0]) return;
  failWith({ actual: values[0], expected: true, operator: '==' }, values.slice(1), () =>
    values.length === 0
      ? 'No value argument passed to `assert.ok()`'
      : `The expression evaluated to a falsy value:\n\n  ${failedCall()}\n`,
  );
}

function comparison(operator: string, holds: (actual: any, expected: any) => boolean) {
  return (...values: unknown[]): void => {
    if (values.length < 2)
      throw coded(TypeError, 'ERR_MISSING_ARGS', 'The "actual" and "expected" arguments must be specified');
    const [actual, expected, ...given] = values;
    if (holds(actual, expected)) return;
    const failure = { actual, expected, operator };
    const message = chosenMessage(given, failure);
    // The strict comparisons put a message in place of their first line only.
    const isHeadline = message && /^(strict|deepStrict|partial)/.test(operator);
    failWith(failure, [isHeadline ? explain(failure).replace(/.*/, () => `${message}`) : message]);
  };
}

function matching(operator: string, shouldMatch: boolean) {
  return (actual: unknown, expected: RegExp, ...given: unknown[]): void => {
    if (!types.isRegExp(expected)) throw invalidType('regexp', 'an instance of RegExp', expected);
    if (typeof actual === 'string' && (expected.exec(actual) !== null) === shouldMatch) return;
    failWith({ actual, expected, operator }, given, () =>
      typeof actual === 'string'
        ? `The input ${shouldMatch ? 'did not' : 'was expected to not'} match the regular expression ${expected}. Input:\n\n${quote(actual)}\n`
        : `The "string" argument must be of type string. Received type ${typeof actual} (${quote(actual)})`,
    );
  };
}

const isErrorClass = (value: Callback) => value === Error || Object.prototype.isPrototypeOf.call(Error, value);

/** Why an exception is not the expected one, if it is not. */
function mismatch(actual: any, expected: any): string | undefined {
  if (types.isRegExp(expected)) {
    if (expected.exec(String(actual))) return;
    return `The input did not match the regular expression ${expected}. Input:\n\n${quote(String(actual))}\n`;
  }
  if (typeof expected === 'function') {
    if (expected.prototype !== undefined && actual instanceof expected) return;
    if (isErrorClass(expected)) {
      const what = isError(actual)
        ? `"${actual.constructor.name}"\n\nError message:\n\n${actual.message}`
        : `"${quote(actual)}"`;
      return `The error is expected to be an instance of "${expected.name}". Received ${what}`;
    }
    const answer = expected.call({}, actual);
    if (answer === true) return;
    const [name, caught] = [
      expected.name && `"${expected.name}" `,
      isError(actual) ? `\n\nCaught error:\n\n${actual}` : '',
    ];
    return `The ${name}validation function is expected to return "true". Received ${quote(answer)}${caught}`;
  }
  if (!isObject(actual)) return explain({ actual, expected, operator: 'deepStrictEqual' });
  const keys = [...Object.keys(expected), ...(isError(expected) ? ['name', 'message'] : [])];
  if (keys.length === 0) throw invalidValue('error', expected, 'may not be an empty object');
  const agrees = (key: string) =>
    (typeof actual[key] === 'string' && types.isRegExp(expected[key]) && expected[key].exec(actual[key])) ||
    (key in actual && isDeepEqual(actual[key], expected[key], 'strict'));
  if (keys.every(agrees)) return;
  const part = (whole: any) => Object.fromEntries(keys.filter(key => key in whole).map(key => [key, whole[key]]));
  return explain({ actual: part(actual), expected: part(expected), operator: 'deepStrictEqual' });
}

/** What was thrown, in a box, since it may be `undefined`. */
type Caught = [unknown] | undefined;

function expectError(operator: 'throws' | 'rejects', caught: Caught, [expected, message]: any[]): void {
  if (typeof expected === 'string' && message === undefined) {
    if (caught && (isObject(caught[0]) ? caught[0].message : caught[0]) === expected) {
      const what = isObject(caught[0]) ? 'error message' : 'error';
      const text = `The "error/message" argument is ambiguous. The ${what} "${expected}" is identical to the message.`;
      throw coded(TypeError, 'ERR_AMBIGUOUS_ARGUMENT', text);
    }
    [expected, message] = [undefined, expected];
  } else if (expected != null && typeof expected !== 'object' && typeof expected !== 'function') {
    throw invalidType('error', 'of type function or an instance of Error, RegExp, or Object', expected);
  }
  if (!caught) {
    const details = `${expected?.name ? ` (${expected.name})` : ''}${message ? `: ${message}` : '.'}`;
    failWith({ expected, operator }, [
      `Missing expected ${operator === 'throws' ? 'exception' : 'rejection'}${details}`,
    ]);
  }
  const fault = expected && mismatch(caught[0], expected);
  if (fault) failWith({ actual: caught[0], expected, operator }, [message], () => fault);
}

function expectNoError(operator: 'doesNotThrow' | 'doesNotReject', caught: Caught, [expected, message]: any[]): void {
  if (!caught) return;
  const actual: any = caught[0];
  if (typeof expected === 'string') [expected, message] = [undefined, expected];
  if (expected && typeof expected !== 'function' && !types.isRegExp(expected)) {
    throw invalidType('expected', 'of type function or an instance of RegExp', expected);
  }
  if (expected && mismatch(actual, expected)) throw actual;
  const headline = `Got unwanted ${operator === 'doesNotThrow' ? 'exception' : 'rejection'}${message ? `: ${message}` : '.'}`;
  failWith({ actual, expected, operator }, [`${headline}\nActual message: "${actual?.message}"`]);
}

function exceptionOf(work: Callback): Caught {
  requireType(work, 'function', 'fn');
  try {
    work();
  } catch (exception) {
    return [exception];
  }
}

const isPromiseLike = (value: any) =>
  types.isPromise(value) || (isObject(value) && typeof value.then === 'function' && typeof value.catch === 'function');

async function rejectionOf(work: unknown): Promise<Caught> {
  const promise = typeof work === 'function' ? work() : work;
  if (!isPromiseLike(promise)) {
    if (typeof work !== 'function') throw invalidType('promiseFn', 'of type function or an instance of Promise', work);
    const message = `Expected instance of Promise to be returned from the "promiseFn" function but got ${received(promise)}.`;
    throw coded(TypeError, 'ERR_INVALID_RETURN_VALUE', message);
  }
  try {
    await promise;
  } catch (reason) {
    return [reason];
  }
}

// eslint-disable-next-line eqeqeq -- that is what it tests
const looselyEqual = (actual: unknown, expected: unknown) => actual == expected || Object.is(actual, expected);

export const assertions = {
  ok: (...values: unknown[]) => check(...values),
  fail: (message?: unknown) => failWith({ operator: 'fail' }, [message], () => 'Failed'),
  equal: comparison('==', looselyEqual),
  notEqual: comparison('!=', (actual, expected) => !looselyEqual(actual, expected)),
  deepEqual: comparison('deepEqual', (actual, expected) => isDeepEqual(actual, expected, 'loose')),
  notDeepEqual: comparison('notDeepEqual', (actual, expected) => !isDeepEqual(actual, expected, 'loose')),
  deepStrictEqual: comparison('deepStrictEqual', (actual, expected) => isDeepEqual(actual, expected, 'strict')),
  notDeepStrictEqual: comparison('notDeepStrictEqual', (actual, expected) => !isDeepEqual(actual, expected, 'strict')),
  strictEqual: comparison('strictEqual', Object.is),
  notStrictEqual: comparison('notStrictEqual', (actual, expected) => !Object.is(actual, expected)),
  partialDeepStrictEqual: comparison('partialDeepStrictEqual', (actual, expected) =>
    isDeepEqual(actual, expected, 'partial'),
  ),
  match: matching('match', true),
  doesNotMatch: matching('doesNotMatch', false),
  throws: (work: Callback, ...rest: unknown[]) => expectError('throws', exceptionOf(work), rest),
  doesNotThrow: (work: Callback, ...rest: unknown[]) => expectNoError('doesNotThrow', exceptionOf(work), rest),
  async rejects(work: unknown, ...rest: unknown[]): Promise<void> {
    const [place, caught] = [here(), await rejectionOf(work)];
    at(place, () => expectError('rejects', caught, rest));
  },
  async doesNotReject(work: unknown, ...rest: unknown[]): Promise<void> {
    const [place, caught] = [here(), await rejectionOf(work)];
    at(place, () => expectNoError('doesNotReject', caught, rest));
  },
  ifError(actual: any): void {
    if (actual == null) return;
    const shown = typeof actual.message === 'string' ? actual.message || actual.constructor.name : quote(actual);
    failWith({ actual, expected: null, operator: 'ifError' }, [`ifError got unwanted exception: ${shown}`]);
  },
};

export const assert = Object.assign(assertions.ok, { AssertionError }, assertions);

export const strict = Object.assign((...values: unknown[]) => check(...values), assert, {
  equal: assertions.strictEqual,
  notEqual: assertions.notStrictEqual,
  deepEqual: assertions.deepStrictEqual,
  notDeepEqual: assertions.notDeepStrictEqual,
});

for (const flavour of [assert, strict]) lacks(Object.assign(flavour, { strict }), 'assert.', 'Assert');
