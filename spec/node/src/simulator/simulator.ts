// Sets up a test's `jsdom` or `happy-dom` environment, as Vitest and Jest do. `mod.rs` has the host's side.

import { addLayout } from './simulator-layout.ts';
import { addMediaElements } from './simulator-media.ts';
import { type Simulator, addWindow, window } from './simulator-window.ts';
import { type Callback, process, refuse } from '../internal/natives.ts';

interface Natives {
  /** Takes away what that version lacks. `report` is given what a listener throws. */
  simulate(name: string, version: number, url: string, keepsNodesGlobals: boolean, report: Callback): void;
}

declare const natives: Natives;

const { simulate } = natives;

export interface Environment extends Simulator {
  /** The simulator's own options. */
  options: any;
  /** Jest runs tests in the simulator's window. Vitest copies that window's members to Node's global object. */
  isOwnRealm: boolean;
}

/** The options that are followed, or that change no result. */
const KNOWN = 'url html userAgent width height pretendToBeVisual customExportConditions console includeNodeLocations';

/** Both runners take an `error` event for an uncaught exception, unless the test listens for it. */
function watchErrors(): void {
  const { addEventListener, removeEventListener } = EventTarget.prototype as any;
  let listeners = 0;
  addEventListener.call(window, 'error', (event: ErrorEvent) => {
    if (listeners === 0 && event.error != null) process.emit('uncaughtException', event.error);
  });
  window.addEventListener = (...values: unknown[]) => {
    if (values[0] === 'error') listeners++;
    addEventListener.apply(window, values);
  };
  window.removeEventListener = (...values: unknown[]) => {
    if (values[0] === 'error' && listeners > 0) listeners--;
    removeEventListener.apply(window, values);
  };
}

function reporter(): (error: any) => void {
  const [Event, { dispatchEvent }] = [ErrorEvent, EventTarget.prototype];
  let isReporting = false;
  return error => {
    if (isReporting) return;
    isReporting = true;
    dispatchEvent.call(window, new Event('error', { cancelable: true, error, message: error?.message }));
    isReporting = false;
  };
}

/** A test can spy on the getter of each of these, and under Vitest assign to it. */
function makeReplaceable(name: string): void {
  let value = window[name];
  const set = (given: unknown) => void (value = given);
  Object.defineProperty(window, name, { get: () => value, set, configurable: true });
}

export function setUpDom(environment: Environment): void {
  const { name, version, options, isOwnRealm } = environment;
  const other = Object.keys(options).find(key => !KNOWN.split(' ').includes(key));
  if (other) refuse(`the option \`${other}\` of ${name}`);
  const url = new URL(options.url ?? (isOwnRealm ? 'http://localhost' : 'http://localhost:3000'));
  // Vitest has happy-dom leave what a listener throws to whoever dispatched the event.
  const report =
    name === 'happy-dom' && !isOwnRealm
      ? (error: unknown) => {
          throw error;
        }
      : reporter();
  addWindow(environment, options, report, isOwnRealm);
  addLayout(environment);
  addMediaElements(environment);
  watchErrors();
  window.origin = url.origin;
  if (options.html) window.document.documentElement.innerHTML = options.html;
  const replaceable = isOwnRealm ? '' : ' location history localStorage sessionStorage';
  `window document navigator${replaceable}`.split(' ').forEach(makeReplaceable);
  simulate(name, version, url.href, !isOwnRealm, report);
}
