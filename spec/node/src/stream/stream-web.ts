// `node:stream/web`. https://nodejs.org/api/webstreams.html

import '../../../web/src/network/bodies.ts';
import { classes } from '../../../web/src/streams/streams.ts';
import { lacks } from '../internal/natives.ts';

export const web = lacks({ ...classes }, 'stream/web.', 'CompressionStream DecompressionStream ReadableStreamTee');
