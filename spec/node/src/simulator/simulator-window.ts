// The members of a simulator's window that are not as in a browser. Those that a version lacks are taken away afterwards.

import {
  type Callback,
  type Timer,
  clearImmediate,
  clearInterval,
  hide,
  refuse,
  setImmediate,
  setInterval,
  setTimeout,
} from '../internal/natives.ts';

export interface Simulator {
  name: 'jsdom' | 'happy-dom';
  version: number;
}

declare const natives: { nextFrameId(): number };

const { nextFrameId } = natives;

export const window: any = globalThis;

/** jsdom says that these are not implemented, and goes on. */
const IDLE = 'alert blur confirm focus moveBy moveTo open print prompt resizeBy resizeTo stop';

/** Gives each instance of an interface these values. */
export function defineGetters(name: string, values: Record<string, unknown>): void {
  for (const [key, value] of Object.entries(values))
    Object.defineProperty(window[name].prototype, key, { get: () => value, configurable: true, enumerable: true });
}

export function defineProperty(
  name: string,
  key: string,
  get: (element: any) => unknown,
  set: (element: any, value: any) => void,
) {
  Object.defineProperty(window[name].prototype, key, {
    get() {
      return get(this);
    },
    set(value) {
      set(this, value);
    },
    configurable: true,
  });
}

/** jsdom runs an interval of 60 Hz while any callback waits. */
function framesOfJsdom(timers: { setInterval: Callback; clearInterval: Callback }, report: Callback) {
  const now = performance.now.bind(performance);
  let waiting: { id: number; callback: Callback }[] = [];
  let interval: Timer | undefined;
  function cancelAnimationFrame(id: number): void {
    waiting = waiting.filter(request => request.id !== id);
    if (waiting.length === 0 && interval) interval = void timers.clearInterval(interval);
  }
  function runFrame(): void {
    const time = now();
    for (const request of [...waiting]) {
      if (!waiting.includes(request)) continue;
      cancelAnimationFrame(request.id);
      try {
        request.callback.call(undefined, time);
      } catch (error) {
        report(error);
      }
    }
  }
  function requestAnimationFrame(callback: Callback): number {
    if (typeof callback !== 'function') throw new TypeError('The provided value is not a function');
    const id = nextFrameId();
    waiting.push({ id, callback });
    interval ??= timers.setInterval(runFrame, 16);
    return id;
  }
  return { requestAnimationFrame, cancelAnimationFrame };
}

function framesOfHappyDom() {
  const now = performance.now.bind(performance);
  return {
    requestAnimationFrame: (callback: Callback) => setImmediate(() => callback(now())),
    cancelAnimationFrame: (request?: Timer) => clearImmediate(request),
  };
}

function matches(query: string): boolean {
  const [, bound, side, size] = query.match(/^\((min|max)-(width|height):\s*([\d.]+)px\)$/) ?? [];
  const own = side === 'width' ? window.innerWidth : window.innerHeight;
  if (bound) return bound === 'min' ? own >= Number(size) : own <= Number(size);
  const [, wish] = query.match(/^\(prefers-(?:color-scheme|reduced-motion):\s*([a-z-]+)\)$/) ?? [];
  if (wish) return wish === 'light' || wish === 'no-preference';
  return /^(all|screen|print)$/.test(query) ? query !== 'print' : refuse(`the media query \`${query}\``);
}

function addMedia(): void {
  class MediaQueryList extends EventTarget {
    media = '';
    onchange = null;

    get matches(): boolean {
      return this.media.split(',').some(query =>
        query
          .trim()
          .split(/\s+and\s+/)
          .every(matches),
      );
    }

    addListener(listener: Callback): void {
      this.addEventListener('change', listener);
    }

    removeListener(listener: Callback): void {
      this.removeEventListener('change', listener);
    }
  }
  hide(window, 'MediaQueryList', MediaQueryList);
  window.matchMedia = (media: unknown) => Object.assign(new MediaQueryList(), { media: `${media}` });
}

/** happy-dom has these, and they never call back. */
function addObservers(): void {
  class ResizeObserver {
    observe(): void {}
    unobserve(): void {}
    disconnect(): void {}
  }
  class IntersectionObserver extends ResizeObserver {
    takeRecords(): never[] {
      return [];
    }
  }
  Object.entries({ ResizeObserver, IntersectionObserver }).forEach(([name, value]) => hide(window, name, value));
}

function addImage(): void {
  const { document } = window;
  function Image(...sizes: unknown[]) {
    const image = document.createElement('img');
    sizes.slice(0, 2).forEach((size, index) => image.setAttribute(['width', 'height'][index], size));
    return image;
  }
  hide(window, 'Image', Object.assign(Image, { prototype: window.HTMLImageElement.prototype }));
}

function describeBrowser({ name, version }: Simulator, userAgent: string | undefined): void {
  const [system, product] = name === 'jsdom' ? ['linux', 'jsdom'] : ['X11; Linux x64', 'HappyDOM'];
  const agent = userAgent ?? `Mozilla/5.0 (${system}) AppleWebKit/537.36 (KHTML, like Gecko) ${product}/${version}.0.0`;
  const own =
    name === 'jsdom'
      ? { platform: '', vendor: 'Apple Computer, Inc.', appVersion: '4.0' }
      : { platform: system, vendor: '', appVersion: agent.replace('Mozilla/', '') };
  const common = { appName: 'Netscape', appCodeName: 'Mozilla', product: 'Gecko', cookieEnabled: true, onLine: true };
  const languages = { language: 'en-US', languages: ['en-US', 'en'] };
  defineGetters('Navigator', { ...own, ...common, ...languages, userAgent: agent, maxTouchPoints: 0 });
}

export function addWindow(simulator: Simulator, options: any, report: Callback, isOwnRealm: boolean): void {
  const isJsdom = simulator.name === 'jsdom';
  // Under Vitest, jsdom calls whatever timers the test has put in the place of Node's.
  const timers = isOwnRealm || !isJsdom ? { setTimeout, setInterval, clearInterval } : window;
  const [width, height, Message] = [options.width ?? 1024, options.height ?? 768, MessageEvent];
  const hasScreen = !isJsdom || simulator.version >= 31;
  const screen = { width, height, availWidth: width, availHeight: height };
  const zeros = (names: string[]) => Object.fromEntries(names.map(name => [name, 0]));
  Object.assign(window, {
    ...Object.fromEntries(IDLE.split(' ').map(name => [name, () => {}])),
    ...zeros('length pageXOffset pageYOffset screenLeft screenTop screenX screenY scrollX scrollY'.split(' ')),
    ...{ innerWidth: width, outerWidth: width, innerHeight: height, outerHeight: height, devicePixelRatio: 1 },
    ...{ top: window, parent: window, frames: window, frameElement: null, opener: null, name: '', status: '' },
    ...(options.pretendToBeVisual !== false && (isJsdom ? framesOfJsdom(timers, report) : framesOfHappyDom())),
    screen: { ...(hasScreen ? screen : zeros(Object.keys(screen))), colorDepth: 24, pixelDepth: 24 },
    reportError: report,
    postMessage(data: unknown, origin: string) {
      if (origin === '*' || URL.parse(origin)?.origin === window.location.origin || (!isJsdom && origin === undefined))
        timers.setTimeout(() => window.dispatchEvent(new Message('message', { data })), 0);
    },
  });
  describeBrowser(simulator, options.userAgent);
  defineGetters('Document', { readyState: 'complete', currentScript: null, all: undefined });
  if (isJsdom) {
    // Some spies look for a member no further than an object's own prototype.
    Object.setPrototypeOf(window.document, window.Document.prototype);
    hide(window, 'HTMLDocument', window.Document);
    hide(Object.getPrototypeOf(window.location), 'reload', () => {});
    defineProperty(
      'HTMLElement',
      'nonce',
      it => it.getAttribute('nonce') ?? '',
      (it, nonce) => it.setAttribute('nonce', nonce),
    );
  }
  addMedia();
  addObservers();
  addImage();
}
