// `node:net`. No real socket is ever opened. https://nodejs.org/api/net.html

import { isIP, isIPv4, isIPv6 } from './net-addresses.ts';
import { connect, normalize } from './net-connect.ts';
import { Server } from './net-server.ts';
import { Socket } from './net-socket.ts';
// `fetch` reaches any server of the program, even one that speaks HTTP without `node:http`.
import '../http/http-fetch.ts';
import { lacks } from '../internal/natives.ts';

export const net = lacks(
  {
    ...{ connect, createConnection: connect, isIP, isIPv4, isIPv6, Server, Socket, Stream: Socket },
    createServer: (...values: unknown[]) => Reflect.construct(Server, values),
    _normalizeArgs: normalize,
    getDefaultAutoSelectFamily: () => true,
  },
  'net.',
  `_createServerHandle _TransferredBoundSocket BlockList SocketAddress BoundSocket setDefaultAutoSelectFamily
  getDefaultAutoSelectFamilyAttemptTimeout setDefaultAutoSelectFamilyAttemptTimeout`,
);
