// AVA's assertions. https://github.com/avajs/ava/blob/main/docs/03-assertions.md

import { isThenable } from './attempt.ts';
import { isDeepEqual } from '../assert/deep-equal.ts';
import { isObject } from '../internal/errors.ts';
import { type Callback, at, here, inspect } from '../internal/natives.ts';
import { types } from '../util/types.ts';

/** What an assertion tells its test. */
export interface Tally {
  count(): void;
  fail(error: Error): void;
  /** Each takes the test's next snapshot. */
  mismatchOfSnapshot(value: unknown): string | false;
  skipSnapshot(): void;
  /** The test is not over until this has settled. */
  waitFor(promise: Promise<unknown>): void;
}

/** AVA compares by the package `concordance`, where the project has it. */
export const comparison = { isEqual: (actual: unknown, expected: unknown) => isDeepEqual(actual, expected, 'strict') };

const isSelector = (value: any) =>
  isObject(value) &&
  (Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype) &&
  Reflect.ownKeys(value).length > 0;

/** The part of `actual` that a selector of `t.like` names. */
function select(actual: any, selector: any): unknown {
  if (!isObject(actual)) return actual;
  const keys = Reflect.ownKeys(selector).filter(key => Object.prototype.propertyIsEnumerable.call(selector, key));
  const part = (key: any) => [key, isSelector(selector[key]) ? select(actual[key], selector[key]) : actual[key]];
  return Object.assign(Array.isArray(selector) ? [] : {}, Object.fromEntries(keys.map(part)));
}

const EXPECTATIONS = ['any', 'instanceOf', 'is', 'message', 'name', 'code'];

/** What is wrong with the second argument of `t.throws`, if anything is. */
function malformed(expected: any): string | false {
  const keys = isObject(expected) && !Array.isArray(expected) ? Object.keys(expected) : [];
  const isKnown = keys.length > 0 && keys.every(key => EXPECTATIONS.includes(key));
  return expected != null && !isKnown && `${inspect(expected)} is no expectation object`;
}

/** Why a thrown value is not what was expected, if it is not. */
function mismatch(thrown: any, expected: any): string | undefined {
  const { any, instanceOf, is, message, name, code } = expected ?? {};
  const text = thrown?.message;
  const fits =
    typeof message === 'function'
      ? message
      : (it: string) => (message instanceof RegExp ? message.test(it) : it === message);
  if (!any && !types.isNativeError(thrown) && !(thrown instanceof Error)) return 'it is no error';
  if (expected && 'is' in expected && thrown !== is) return 'it is another value';
  if (instanceOf && !(thrown instanceof instanceOf)) return `it is no ${instanceOf.name}`;
  if (name !== undefined && thrown.name !== name) return `its name is not ${inspect(name)}`;
  if (message !== undefined && !fits(text)) return `its message does not match ${inspect(message)}`;
  if (code !== undefined && thrown.code !== code) return `its code is not ${inspect(code)}`;
}

/** Each gives what is wrong, if anything is. */
const CHECKS: Record<string, (...values: any[]) => string | false> = {
  pass: () => false,
  fail: () => 'Test failed via `t.fail()`',
  assert: value => !value && `Value is not truthy: ${inspect(value)}`,
  truthy: value => !value && `Value is not truthy: ${inspect(value)}`,
  falsy: value => Boolean(value) && `Value is not falsy: ${inspect(value)}`,
  true: value => value !== true && `Value is not \`true\`: ${inspect(value)}`,
  false: value => value !== false && `Value is not \`false\`: ${inspect(value)}`,
  is: (value, other) => !Object.is(value, other) && `${inspect(value)} is not ${inspect(other)}`,
  not: (value, other) => Object.is(value, other) && `Value is the same as: ${inspect(value)}`,
  deepEqual: (value, other) =>
    !comparison.isEqual(value, other) && `${inspect(value)} is not deeply equal to ${inspect(other)}`,
  notDeepEqual: (value, other) => comparison.isEqual(value, other) && `Value is deeply equal: ${inspect(value)}`,
  like: (value, selector) =>
    !(isSelector(selector) && comparison.isEqual(select(value, selector), selector)) &&
    `${inspect(value)} is not like ${inspect(selector)}`,
  regex: (text, pattern) =>
    !(typeof text === 'string' && pattern.test(text)) && `${inspect(text)} does not match ${pattern}`,
  notRegex: (text, pattern) =>
    (typeof text !== 'string' || pattern.test(text)) && `${inspect(text)} matches ${pattern}`,
};

/** A failed assertion throws, as it does from AVA 6 on. The test has failed even if it catches that. */
export function assertionsOf(tally: Tally): Record<string, Callback> {
  function require(wrong: string | false | undefined, message: unknown, place = here()): true {
    if (message !== undefined && typeof message !== 'string') wrong = 'The assertion message must be a string';
    if (!wrong) return true;
    const text = typeof message === 'string' && message !== '' ? `${message}: ${wrong}` : wrong;
    const error = at(place, () => Object.assign(new Error(text), { name: 'AssertionError' }));
    tally.fail(error);
    throw error;
  }
  const unexpected = (thrown: unknown, expected: unknown) => {
    const why = mismatch(thrown, expected);
    return why && `${inspect(thrown).split('\n')[0]} was thrown, but ${why}`;
  };
  /** Tells `judge` how the promise, or that of a function, has settled. */
  function settle(
    given: any,
    message: unknown,
    judge: (isRejected: boolean, value: unknown) => string | false | undefined,
  ) {
    const place = here();
    const judged = (async () => {
      let promise = given;
      try {
        if (typeof given === 'function') promise = given();
      } catch (thrown) {
        require(`Function threw synchronously: ${inspect(thrown)}`, message, place);
      }
      require(!isThenable(promise) && `Expected a promise, and got ${inspect(promise)}`, message, place);
      const [isRejected, value] = await promise.then(
        (value: unknown) => [false, value],
        (reason: unknown) => [true, reason],
      );
      require(judge(isRejected, value), message, place);
      return isRejected ? value : undefined;
    })();
    tally.waitFor(judged);
    return judged;
  }
  const all: Record<string, Callback> = {
    throws(call: Callback, expected: unknown, message: unknown) {
      require(typeof call !== 'function' && '`t.throws()` must be called with a function', message);
      require(malformed(expected), message);
      let result;
      try {
        result = call();
      } catch (thrown) {
        return require(unexpected(thrown, expected), message) && thrown;
      }
      if (isThenable(result)) result.then(undefined, () => {});
      return require(`Function returned ${inspect(result)}, and did not throw`, message);
    },
    snapshot: (value: unknown, message: unknown) => require(tally.mismatchOfSnapshot(value), message),
    notThrows(call: Callback, message: unknown) {
      try {
        call();
      } catch (thrown) {
        require(`Function threw: ${inspect(thrown)}`, message);
      }
    },
    throwsAsync: (given: unknown, expected: unknown, message: unknown) =>
      settle(given, message, (isRejected, value) =>
        isRejected ? malformed(expected) || unexpected(value, expected) : `Promise resolved with ${inspect(value)}`,
      ),
    notThrowsAsync: (given: unknown, message: unknown) =>
      settle(given, message, (isRejected, value) => isRejected && `Promise rejected with ${inspect(value)}`),
  };
  for (const [name, check] of Object.entries(CHECKS))
    all[name] = (...values) => require(check(...values), name === 'pass' ? undefined : values[check.length]);
  const skip = (name: string) => () => (tally.count(), name === 'snapshot' ? tally.skipSnapshot() : undefined);
  const counted = (name: string, assert: Callback) =>
    Object.assign((...values: unknown[]) => (tally.count(), assert(...values)), { skip: skip(name) });
  return Object.fromEntries(Object.entries(all).map(([name, assert]) => [name, counted(name, assert)]));
}
