// `node:http`. https://nodejs.org/api/http.html

import { Agent } from './http-agent.ts';
import { ClientRequest, defaults } from './http-client.ts';
import './http-fetch.ts';
import { validateHeaderName, validateHeaderValue } from './http-head.ts';
import { IncomingMessage } from './http-incoming.ts';
import { METHODS, STATUS_CODES } from './http-names.ts';
import { OutgoingMessage } from './http-outgoing.ts';
import './http-outside.ts';
import { MOST_HEADER_BYTES } from './http-parser.ts';
import { ServerResponse } from './http-response.ts';
import { Server } from './http-server.ts';
import { lacks } from '../internal/natives.ts';
import type { AnyStream } from '../stream/stream-life.ts';

const request = (...values: unknown[]): AnyStream => Reflect.construct(ClientRequest, values);

export const http = lacks(
  {
    ...{ METHODS, STATUS_CODES, Agent, ClientRequest, IncomingMessage, OutgoingMessage, Server, ServerResponse },
    ...{ validateHeaderName, validateHeaderValue, request, maxHeaderSize: MOST_HEADER_BYTES },
    createServer: (...values: unknown[]) => Reflect.construct(Server, values),
    get: (...values: unknown[]) => request(...values).end(),
    // Parsers are not pooled.
    setMaxIdleHTTPParsers() {},
    get globalAgent() {
      return defaults.globalAgent;
    },
    set globalAgent(agent) {
      defaults.globalAgent = agent;
    },
  },
  'http.',
  `_connectionListener isValidHeaderName isValidHeaderValue setGlobalProxyFromEnv WebSocket
  CloseEvent MessageEvent`,
);
