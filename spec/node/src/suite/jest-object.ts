// The `jest` object. https://jestjs.io/docs/jest-object

import type { JestModules } from './jest-modules.ts';
import type { JestPackages } from './jest-packages.ts';
import { withoutTemporal } from './probes.ts';
import { callingFile } from './resolve.ts';
import { type Callback, lacks } from '../internal/natives.ts';

const OF_MOCKER = ['fn', 'spyOn', 'replaceProperty', 'isMockFunction'];
const OF_TIMERS = `advanceTimersByTime advanceTimersByTimeAsync advanceTimersToNextTimer advanceTimersToNextTimerAsync
  advanceTimersToNextFrame clearAllTimers getRealSystemTime getTimerCount now runAllImmediates runAllTicks runAllTimers
  runAllTimersAsync runOnlyPendingTimers runOnlyPendingTimersAsync setSystemTime setTimerTickMode`.split(/\s+/);

const jestPrototype = lacks({}, 'jest.', 'unstable_mockModule unstable_unmockModule onGenerateMock');

export function jestObject(
  packages: JestPackages,
  modules: JestModules,
  options: any,
  setTimeout: (limit: number) => void,
): any {
  const { mocker } = packages;
  const made: Record<string, any> = {};
  let isLegacy = options.timers === 'legacy' || options.fakeTimers?.legacyFakeTimers === true;
  function timers() {
    modules.requireEnvironment();
    const { LegacyFakeTimers, ModernFakeTimers } = (made.package ??= packages.load('@jest/fake-timers'));
    const config = { rootDir: options.rootDir, testMatch: [], fakeTimers: options.fakeTimers ?? {} };
    const timerConfig = {
      idToRef: (id: number) => ({
        id,
        ref() {
          return this;
        },
        unref() {
          return this;
        },
      }),
      refToId: (it: any) => it?.id,
    };
    const Kind = isLegacy ? LegacyFakeTimers : ModernFakeTimers;
    const make = () => new Kind({ config, global: globalThis, moduleMocker: mocker, timerConfig });
    return (made[Kind.name] ??= withoutTemporal(make));
  }

  const mock = (request: string, factory?: Callback, more?: { virtual?: boolean }) =>
    modules.wish(callingFile(), request, true, factory, more?.virtual);
  const unmock = (request: string) => modules.wish(callingFile(), request, false);
  /** These return the object itself. */
  const chained: Record<string, Callback> = {
    ...{ mock, doMock: mock, unmock, dontMock: unmock, deepUnmock: unmock, setTimeout },
    setMock: (request: string, exports: unknown) => mock(request, () => exports),
    enableAutomock: () => (modules.automock = true),
    disableAutomock: () => (modules.automock = false),
    autoMockOn: () => (modules.automock = true),
    autoMockOff: () => (modules.automock = false),
    resetModules: () => modules.reset(),
    isolateModules(work: Callback) {
      const leave = modules.isolate();
      try {
        work();
      } finally {
        leave();
      }
    },
    clearAllMocks: () => mocker.clearAllMocks(),
    resetAllMocks: () => mocker.resetAllMocks(),
    restoreAllMocks: () => mocker.restoreAllMocks(),
    // A retry would hide what is looked for.
    retryTimes() {},
    useFakeTimers(given: any) {
      const config = { ...options.fakeTimers, ...(typeof given === 'object' && given) };
      isLegacy =
        given === 'legacy' || config.legacyFakeTimers === true || (given === undefined && options.timers === 'legacy');
      timers().useFakeTimers(isLegacy ? undefined : config);
    },
    useRealTimers: () => made.package && timers().useRealTimers(),
  };
  const jest = Object.assign(Object.create(jestPrototype), {
    ...Object.fromEntries(
      Object.entries(chained).map(([name, act]) => [name, (...values: unknown[]) => (act(...values), jest)]),
    ),
    ...Object.fromEntries(OF_MOCKER.filter(name => mocker[name]).map(name => [name, mocker[name].bind(mocker)])),
    ...Object.fromEntries(OF_TIMERS.map(name => [name, (...values: unknown[]) => timers()[name](...values)])),
    mocked: (value: unknown) => value,
    requireActual: (request: string) => modules.requireActual(callingFile(), request),
    requireMock: (request: string) => modules.requireMock(callingFile(), request),
    createMockFromModule: (request: string) => modules.generateMock(callingFile(), request),
    genMockFromModule: (request: string) => modules.generateMock(callingFile(), request),
    async isolateModulesAsync(work: Callback) {
      const leave = modules.isolate();
      try {
        await work();
      } finally {
        leave();
      }
    },
    getSeed: () => 0,
    isEnvironmentTornDown: () => false,
  });
  return { jest, loadTimers: timers };
}
