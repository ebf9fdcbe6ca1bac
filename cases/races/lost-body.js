// The `try` covers the request but not its body, and a connection can be lost between the two.
//
// @respond /items 200 []
// @respond /items error
// @refuted eventually "spinner hidden"
async function load() {
  let response;
  try {
    response = await fetch("/items");
  } catch {
    return console.log("spinner hidden");
  }
  await response.json();
  console.log("spinner hidden");
}
load().catch(() => console.log("still spinning"));
