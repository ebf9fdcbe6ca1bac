// AssertionError, and the messages that it makes. https://nodejs.org/api/assert.html#class-assertassertionerror

import { isObject, requireObject } from '../internal/errors.ts';
import { assume, giveCode, show } from '../internal/natives.ts';

export interface Failure {
  message?: unknown;
  actual?: unknown;
  expected?: unknown;
  operator?: string;
}

/** Up to this many characters in all, two values are shown side by side. */
const SHORT = 12;

/** A value on one line. */
export const quote = (value: unknown) =>
  show(value, false, 1000, 100, Infinity).replace(/,?\n\s*/g, gap => (gap[0] === ',' ? ', ' : ' '));

const HEADLINES: Record<string, string> = {
  strictEqual: 'Expected values to be strictly equal:',
  deepStrictEqual: 'Expected values to be strictly deep-equal:',
  partialDeepStrictEqual: 'Expected values to be partially and strictly deep-equal:',
  notStrictEqual: 'Expected "actual" to be strictly unequal to:',
  notDeepStrictEqual: 'Expected "actual" not to be strictly deep-equal to:',
  notDeepEqual: 'Expected "actual" not to be loosely deep-equal to:',
};

export function explain({ actual, expected, operator = '' }: Failure): string {
  const [left, right, headline] = [quote(actual), quote(expected), HEADLINES[operator]];
  if (
    (headline || operator === 'deepEqual') &&
    [actual, expected].some(value => isObject(value) || quote(value).length > SHORT)
  ) {
    assume("A failed assertion's message shows each value on one line, where Node's has a diff.");
  }
  if (operator === 'deepEqual')
    return `Expected values to be loosely deep-equal:\n\n${left}\n\nshould loosely deep-equal\n\n${right}`;
  if (!headline) return `${left} ${operator} ${right}`;
  if (operator === 'notStrictEqual' && isObject(actual))
    return `Expected "actual" not to be reference-equal to "expected":\n\n${left}`;
  if (operator.startsWith('not'))
    return `${headline}${left.length > 5 || operator === 'notDeepEqual' ? '\n\n' : ' '}${left}`;
  const areObjects = isObject(actual) && isObject(expected);
  if (areObjects && left === right) return `Values have same structure but are not reference-equal:\n\n${left}\n`;
  const quotes = [actual, expected].filter(value => typeof value === 'string').length * 2;
  const isShort = !isObject(actual) && !isObject(expected) && left.length + right.length - quotes <= SHORT;
  if (isShort && (actual !== 0 || expected !== 0)) return `${headline}\n\n${left} !== ${right}\n`;
  const title =
    areObjects && operator === 'strictEqual' ? 'Expected "actual" to be reference-equal to "expected":' : headline;
  return `${title}\n+ actual - expected\n\n+ ${left}\n- ${right}\n`;
}

export class AssertionError extends Error {
  generatedMessage: boolean;
  code = 'ERR_ASSERTION';
  actual: unknown;
  expected: unknown;
  operator?: string;
  diff = 'simple';

  constructor(failure: Failure) {
    requireObject(failure, 'options');
    super(failure.message == null ? explain(failure) : String(failure.message));
    Object.defineProperty(this, 'name', { value: 'AssertionError', writable: true, configurable: true });
    giveCode(this, this.code);
    this.generatedMessage = !failure.message;
    ({ actual: this.actual, expected: this.expected, operator: this.operator } = failure);
  }
}
