// @claim output "first"
const second = () => console.log("second");
addEventListener("ping", () => {
  console.log("first");
  removeEventListener("ping", second);
  addEventListener("ping", () => console.log("added"));
});
addEventListener("ping", second);
dispatchEvent(new Event("ping"));
