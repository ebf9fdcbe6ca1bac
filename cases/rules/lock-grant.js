// @claim output "script", "a takes it", "a lets go", "b takes it"
navigator.locks.request("token", async () => {
  console.log("a takes it");
  await fetch("/refresh");
  console.log("a lets go");
});
navigator.locks.request("token", () => console.log("b takes it"));
console.log("script");
