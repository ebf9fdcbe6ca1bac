// `node:diagnostics_channel`, for a program's own channels. https://nodejs.org/api/diagnostics_channel.html

import { invalidType, requireType } from '../internal/errors.ts';
import { type Callback, lacks, process, refuse } from '../internal/natives.ts';

type Name = string | symbol;

/** Node publishes on these itself, and the model does not. */
const OF_NODE = /^(tracing:)?(console|http2?|module|net|udp|process|child_process|worker_threads|undici|locks|node)\b/;
const channels = new Map<Name, Channel>();

class Channel {
  name: Name;
  #subscribers: Callback[] = [];

  constructor(name: Name) {
    this.name = name;
  }

  get hasSubscribers(): boolean {
    return this.#subscribers.length > 0;
  }

  subscribe(subscriber: Callback): void {
    requireType(subscriber, 'function', 'subscription');
    if (typeof this.name === 'string' && OF_NODE.test(this.name))
      refuse(`subscribing to Node's channel \`${this.name}\``);
    this.#subscribers = [...this.#subscribers, subscriber];
  }

  unsubscribe(subscriber: Callback): boolean {
    const index = this.#subscribers.indexOf(subscriber);
    if (index >= 0) this.#subscribers = this.#subscribers.toSpliced(index, 1);
    return index >= 0;
  }

  publish(message: unknown): void {
    for (const subscriber of this.#subscribers) {
      try {
        subscriber(message, this.name);
      } catch (error) {
        process.nextTick(() => {
          throw error;
        });
      }
    }
  }

  /** No store can be bound. */
  runStores(message: unknown, work: Callback, receiver?: unknown, ...values: unknown[]): unknown {
    this.publish(message);
    return work.apply(receiver, values);
  }
}
lacks(Channel.prototype, "a channel's ", 'bindStore unbindStore');

function channel(name: Name): Channel {
  if (typeof name !== 'string' && typeof name !== 'symbol')
    throw invalidType('channel', 'one of type string or symbol', name);
  if (!channels.has(name)) channels.set(name, new Channel(name));
  return channels.get(name)!;
}

const PARTS = ['start', 'end', 'asyncStart', 'asyncEnd', 'error'];

/** Libraries make one in case anybody traces them. To do that is refused. */
class TracingChannel {
  constructor(name: string) {
    if (typeof name !== 'string') refuse('a tracing channel that is made of other channels');
    for (const part of PARTS) Object.assign(this, { [part]: channel(`tracing:${name}:${part}`) });
  }

  get hasSubscribers(): boolean {
    return PARTS.some(part => (Reflect.get(this, part) as Channel).hasSubscribers);
  }

  traceSync(work: Callback, _?: unknown, receiver?: unknown, ...values: unknown[]): unknown {
    if (this.hasSubscribers) refuse('tracing with subscribers');
    return work.apply(receiver, values);
  }

  tracePromise(work: Callback, context?: unknown, receiver?: unknown, ...values: unknown[]): unknown {
    return this.traceSync(work, context, receiver, ...values);
  }

  traceCallback(
    work: Callback,
    _position?: number,
    context?: unknown,
    receiver?: unknown,
    ...values: unknown[]
  ): unknown {
    return this.traceSync(work, context, receiver, ...values);
  }
}
lacks(TracingChannel.prototype, "a tracing channel's ", 'subscribe unsubscribe');

export const diagnostics = {
  Channel,
  channel,
  hasSubscribers: (name: Name) => channels.get(name)?.hasSubscribers ?? false,
  subscribe: (name: Name, subscriber: Callback) => channel(name).subscribe(subscriber),
  unsubscribe: (name: Name, subscriber: Callback) => channel(name).unsubscribe(subscriber),
  tracingChannel: (name: string) => new TracingChannel(name),
};
