// What a server can push to a page over: `WebSocket` and `EventSource`.

import { provide } from '../scripted/primitives.ts';
import { EventSource } from './push-event-source.ts';
import { serve } from './push-server.ts';
import { WebSocket } from './push-websocket.ts';

provide('push', { EventSource, WebSocket }, { serve });
