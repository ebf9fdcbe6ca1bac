// A simulator plays and draws nothing. Tests mostly put their own functions in the place of these.

import { type Simulator, defineGetters, defineProperty, window } from './simulator-window.ts';
import { hide, refuse } from '../internal/natives.ts';

/** Each with its first value, and the event that older versions of jsdom fire when it changes. */
const SETTINGS = [
  ['currentTime', 0],
  ['volume', 1, 'volumechange'],
  ['playbackRate', 1, 'ratechange'],
] as const;

export function addMediaElements({ name, version }: Simulator): void {
  const [isJsdom, { Event }] = [name === 'jsdom', window];
  const [media, canvas] = [window.HTMLMediaElement.prototype, window.HTMLCanvasElement.prototype];
  const inJsdom = (key: string, result: unknown) => () => (isJsdom ? result : refuse(`happy-dom's \`${key}\``));
  for (const key of ['play', 'pause', 'load']) hide(media, key, inJsdom(key, undefined));
  hide(media, 'canPlayType', () => '');
  hide(canvas, 'getContext', () => null);
  hide(canvas, 'toDataURL', inJsdom('toDataURL', null));
  const state = { paused: true, ended: false, seeking: false, duration: NaN, readyState: 0, networkState: 0 };
  defineGetters('HTMLMediaElement', state);
  for (const [key, first, type] of SETTINGS) {
    const values = new WeakMap<object, number>();
    const get = (element: object) => values.get(element) ?? first;
    defineProperty('HTMLMediaElement', key, get, (element, value) => {
      const old = get(element);
      values.set(element, Number(value));
      if (type && isJsdom && version < 30 && get(element) !== old) element.dispatchEvent(new Event(type));
    });
  }
}
