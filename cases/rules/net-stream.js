// @server ./_pusher.mjs
// @claim possible output "a", "b"
// @claim possible output "ab"
fetch("/letters").then(async ({ body }) => {
  for await (const chunk of body) console.log(new TextDecoder().decode(chunk));
});
