// Of `node:http2`, only the names of headers, methods, statuses and errors, which HTTP clients read as they load.

import { STATUS_CODES } from './http-names.ts';
import { lacks, refuse } from '../internal/natives.ts';

const HEADERS = `
  :status :method :authority :scheme :path :protocol accept-encoding accept-language accept-ranges accept
  access-control-allow-credentials access-control-allow-headers access-control-allow-methods
  access-control-allow-origin access-control-expose-headers access-control-request-headers
  access-control-request-method age authorization cache-control connection content-disposition content-encoding
  content-length content-type cookie date etag forwarded host if-modified-since if-none-match if-range last-modified
  link location range referer server set-cookie strict-transport-security transfer-encoding te
  upgrade-insecure-requests upgrade user-agent vary x-content-type-options x-frame-options keep-alive proxy-connection
  x-xss-protection alt-svc content-security-policy early-data expect-ct origin purpose timing-allow-origin
  x-forwarded-for priority accept-charset access-control-max-age allow content-language content-location content-md5
  content-range dnt expect expires from if-match if-unmodified-since max-forwards prefer proxy-authenticate
  proxy-authorization refresh retry-after trailer tk via warning www-authenticate http2-settings
`.match(/\S+/g)!;

/** In the order of their codes: RFC 9113, section 7. */
const ERRORS = `
  NO_ERROR PROTOCOL_ERROR INTERNAL_ERROR FLOW_CONTROL_ERROR SETTINGS_TIMEOUT STREAM_CLOSED FRAME_SIZE_ERROR
  REFUSED_STREAM CANCEL COMPRESSION_ERROR CONNECT_ERROR ENHANCE_YOUR_CALM INADEQUATE_SECURITY HTTP_1_1_REQUIRED
`.match(/\S+/g)!;

const METHODS = `
  ACL BASELINE-CONTROL BIND CHECKIN CHECKOUT CONNECT COPY DELETE GET HEAD LABEL LINK LOCK MERGE MKACTIVITY MKCALENDAR
  MKCOL MKREDIRECTREF MKWORKSPACE MOVE OPTIONS ORDERPATCH PATCH POST PRI PROPFIND PROPPATCH PUT REBIND REPORT SEARCH
  TRACE UNBIND UNCHECKOUT UNLINK UNLOCK UPDATE UPDATEREDIRECTREF VERSION-CONTROL
`.match(/\S+/g)!;

const OTHER_CONSTANTS = `
  NGHTTP2_ERR_FRAME_SIZE_ERROR NGHTTP2_SESSION_SERVER NGHTTP2_SESSION_CLIENT NGHTTP2_STREAM_STATE_IDLE
  NGHTTP2_STREAM_STATE_OPEN NGHTTP2_STREAM_STATE_RESERVED_LOCAL NGHTTP2_STREAM_STATE_RESERVED_REMOTE
  NGHTTP2_STREAM_STATE_HALF_CLOSED_LOCAL NGHTTP2_STREAM_STATE_HALF_CLOSED_REMOTE NGHTTP2_STREAM_STATE_CLOSED
  NGHTTP2_FLAG_NONE NGHTTP2_FLAG_END_STREAM NGHTTP2_FLAG_END_HEADERS NGHTTP2_FLAG_ACK NGHTTP2_FLAG_PADDED
  NGHTTP2_FLAG_PRIORITY DEFAULT_SETTINGS_HEADER_TABLE_SIZE DEFAULT_SETTINGS_ENABLE_PUSH
  DEFAULT_SETTINGS_MAX_CONCURRENT_STREAMS DEFAULT_SETTINGS_INITIAL_WINDOW_SIZE DEFAULT_SETTINGS_MAX_FRAME_SIZE
  DEFAULT_SETTINGS_MAX_HEADER_LIST_SIZE DEFAULT_SETTINGS_ENABLE_CONNECT_PROTOCOL MAX_MAX_FRAME_SIZE MIN_MAX_FRAME_SIZE
  MAX_INITIAL_WINDOW_SIZE NGHTTP2_SETTINGS_HEADER_TABLE_SIZE NGHTTP2_SETTINGS_ENABLE_PUSH
  NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE NGHTTP2_SETTINGS_MAX_FRAME_SIZE
  NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE NGHTTP2_SETTINGS_ENABLE_CONNECT_PROTOCOL PADDING_STRATEGY_NONE
  PADDING_STRATEGY_ALIGNED PADDING_STRATEGY_MAX PADDING_STRATEGY_CALLBACK NGHTTP2_DEFAULT_WEIGHT
`;

const nameOf = (header: string) => `HTTP2_HEADER_${header.replace(':', '').replaceAll('-', '_').toUpperCase()}`;
const headers = Object.fromEntries(HEADERS.map(header => [nameOf(header), header]));
const shouted = (text: string) => text.replace("I'm a ", '').replace(/[ -]/g, '_').toUpperCase();
const methods = Object.fromEntries(METHODS.map(method => [`HTTP2_METHOD_${shouted(method)}`, method]));
const statuses = Object.fromEntries(
  Object.entries(STATUS_CODES).map(([code, text]) => [`HTTP_STATUS_${shouted(text)}`, Number(code)]),
);
const errors = Object.fromEntries(ERRORS.map((name, code) => [`NGHTTP2_${name}`, code]));

// Servers for both protocols ask whether a message is one of these.
class Http2ServerRequest {
  constructor() {
    refuse('`http2.Http2ServerRequest`');
  }
}

class Http2ServerResponse {
  constructor() {
    refuse('`http2.Http2ServerResponse`');
  }
}

export const http2 = lacks(
  {
    constants: lacks({ ...headers, ...methods, ...statuses, ...errors }, 'http2.constants.', OTHER_CONSTANTS),
    Http2ServerRequest,
    Http2ServerResponse,
  },
  'http2.',
  `connect createServer createSecureServer getDefaultSettings getPackedSettings getUnpackedSettings
  performServerHandshake sensitiveHeaders`,
);
