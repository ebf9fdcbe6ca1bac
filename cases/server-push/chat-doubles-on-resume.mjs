// The second faulty twin. Some servers resume a suspended request by running its handler again, so all that the
// handler does before it suspends must be idempotent. This one stores a message there. Whoever speaks first finds no
// news and is suspended, and so is stored twice. The other finds news at once, which is why a test that looks at
// only one of them can pass.
//
// @server ./_chat-run-again.mjs
// @claim possible output "ping pong ping"
// @claim possible output "pong ping pong"
// @refuted possible /^\w+ \w+$/
const exchange = (from, say) => fetch("/chat", { method: "POST", body: JSON.stringify({ from, say, seen: 0 }) });

await Promise.all([exchange("ann", "ping"), exchange("bob", "pong")]);
const log = await (await fetch("/log")).json();
console.log(log.join(" "));
