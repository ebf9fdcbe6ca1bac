// The methods and statuses that Node knows. https://nodejs.org/api/http.html#httpmethods

export const METHODS = `
  ACL BIND CHECKOUT CONNECT COPY DELETE GET HEAD LINK LOCK M-SEARCH MERGE MKACTIVITY MKCALENDAR MKCOL MOVE NOTIFY
  OPTIONS PATCH POST PROPFIND PROPPATCH PURGE PUT QUERY REBIND REPORT SEARCH SOURCE SUBSCRIBE TRACE UNBIND UNLINK
  UNLOCK UNSUBSCRIBE
`.match(/\S+/g)!;

const STATUSES = `
  100=Continue 101=Switching_Protocols 102=Processing 103=Early_Hints 200=OK 201=Created 202=Accepted
  203=Non-Authoritative_Information 204=No_Content 205=Reset_Content 206=Partial_Content 207=Multi-Status
  208=Already_Reported 226=IM_Used 300=Multiple_Choices 301=Moved_Permanently 302=Found 303=See_Other
  304=Not_Modified 305=Use_Proxy 307=Temporary_Redirect 308=Permanent_Redirect 400=Bad_Request 401=Unauthorized
  402=Payment_Required 403=Forbidden 404=Not_Found 405=Method_Not_Allowed 406=Not_Acceptable
  407=Proxy_Authentication_Required 408=Request_Timeout 409=Conflict 410=Gone 411=Length_Required
  412=Precondition_Failed 413=Payload_Too_Large 414=URI_Too_Long 415=Unsupported_Media_Type
  416=Range_Not_Satisfiable 417=Expectation_Failed 418=I'm_a_Teapot 421=Misdirected_Request
  422=Unprocessable_Entity 423=Locked 424=Failed_Dependency 425=Too_Early 426=Upgrade_Required
  428=Precondition_Required 429=Too_Many_Requests 431=Request_Header_Fields_Too_Large
  451=Unavailable_For_Legal_Reasons 500=Internal_Server_Error 501=Not_Implemented 502=Bad_Gateway
  503=Service_Unavailable 504=Gateway_Timeout 505=HTTP_Version_Not_Supported 506=Variant_Also_Negotiates
  507=Insufficient_Storage 508=Loop_Detected 509=Bandwidth_Limit_Exceeded 510=Not_Extended
  511=Network_Authentication_Required
`;

export const STATUS_CODES: Record<number, string> = Object.fromEntries(
  Array.from(STATUSES.matchAll(/(\d+)=(\S+)/g), ([, code, text]) => [code, text.replaceAll('_', ' ')]),
);
