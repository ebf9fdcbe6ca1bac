// A simulator lays nothing out. Every size is 0, and an element only remembers how far it was scrolled.

import { type Simulator, defineGetters, defineProperty, window } from './simulator-window.ts';
import { hide } from '../internal/natives.ts';

function addRectangles(): any {
  class DOMRectReadOnly {
    x: number;
    y: number;
    width: number;
    height: number;

    constructor(x = 0, y = 0, width = 0, height = 0) {
      [this.x, this.y, this.width, this.height] = [x, y, width, height].map(Number);
    }

    static fromRect({ x, y, width, height }: Partial<DOMRectReadOnly> = {}): DOMRectReadOnly {
      return new this(x, y, width, height);
    }

    get top(): number {
      return this.y + Math.min(this.height, 0);
    }

    get right(): number {
      return this.x + Math.max(this.width, 0);
    }

    get bottom(): number {
      return this.y + Math.max(this.height, 0);
    }

    get left(): number {
      return this.x + Math.min(this.width, 0);
    }

    toJSON(): object {
      const { x, y, width, height, top, right, bottom, left } = this;
      return { x, y, width, height, top, right, bottom, left };
    }
  }
  class DOMRect extends DOMRectReadOnly {}
  Object.entries({ DOMRect, DOMRectReadOnly }).forEach(([name, value]) => hide(window, name, value));
  return DOMRect;
}

export function addLayout({ name }: Simulator): void {
  const DOMRect = addRectangles();
  const zeros = (prefix: string, names: string) => Object.fromEntries(names.split(' ').map(it => [prefix + it, 0]));
  defineGetters('Element', { ...zeros('client', 'Width Height Top Left'), ...zeros('scroll', 'Width Height') });
  defineGetters('HTMLElement', { ...zeros('offset', 'Width Height Top Left'), offsetParent: null });
  defineGetters('HTMLImageElement', { ...zeros('natural', 'Width Height'), currentSrc: '' });
  for (const key of ['scrollTop', 'scrollLeft']) {
    const offsets = new WeakMap<object, number>();
    defineProperty(
      'Element',
      key,
      it => offsets.get(it) ?? 0,
      (it, offset) => offsets.set(it, Number(offset)),
    );
  }
  for (const key of ['width', 'height'])
    defineProperty(
      'HTMLImageElement',
      key,
      it => parseInt(it.getAttribute(key)) || 0,
      (it, size) => it.setAttribute(key, size),
    );
  // No image is loaded, and for jsdom none has failed either.
  defineProperty(
    'HTMLImageElement',
    'complete',
    it => name !== 'jsdom' || !it.getAttribute('src'),
    () => {},
  );
  const rectangle = () => (name === 'jsdom' ? new DOMRect().toJSON() : new DOMRect());
  for (const { prototype } of [window.Element, window.Range]) {
    hide(prototype, 'getBoundingClientRect', rectangle);
    hide(prototype, 'getClientRects', () => (name === 'jsdom' ? [] : [rectangle()]));
  }
}
