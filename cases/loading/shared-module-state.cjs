// `require` runs a file once, so both callers share its cache. But the cache holds the token and not the promise
// of it, and a caller that comes while the first is waiting logs in again.
//
// @claim possible output "log in"
// @claim possible output "log in", "log in"

require("./_session.cjs").token();
setTimeout(() => require("./_session.cjs").token(), 100);
