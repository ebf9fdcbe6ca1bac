// `node:https`: HTTP over the sockets of `node:tls`. https://nodejs.org/api/https.html

import { Agent as PlainAgent, GLOBAL_OPTIONS } from './http-agent.ts';
import { ClientRequest, optionsOf } from './http-client.ts';
import './http-fetch.ts';
import './http-outside.ts';
import { serverMembers, speakHttp } from './http-server.ts';
import { Server as TlsServer, connect, secure } from '../net/tls.ts';
import { type AnyStream, type Options, inherit } from '../stream/stream-life.ts';

function Server(this: AnyStream, ...values: unknown[]): AnyStream {
  if (!(this instanceof Server)) return Reflect.construct(Server, values);
  secure(this, speakHttp(this, values, 'secureConnection'));
}
inherit(Server, TlsServer, serverMembers);

function Agent(this: AnyStream, options?: Options): AnyStream {
  if (!(this instanceof Agent)) return Reflect.construct(Agent, [options]);
  PlainAgent.call(this, options);
  Object.assign(this, { defaultPort: options?.defaultPort || 443, protocol: options?.protocol || 'https:' });
}
inherit(Agent, PlainAgent, { createConnection: (options: Options) => connect(options) });

function request(...values: unknown[]): AnyStream {
  const [options, listener] = optionsOf(values);
  return Reflect.construct(ClientRequest, [{ ...options, _defaultAgent: https.globalAgent }, listener]);
}

export const https = {
  ...{ Agent, globalAgent: Reflect.construct(Agent, [GLOBAL_OPTIONS]) as AnyStream, Server, request },
  createServer: (...values: unknown[]) => Reflect.construct(Server, values),
  get: (...values: unknown[]) => request(...values).end(),
};
