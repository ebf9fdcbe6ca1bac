// @claim output "capture", "first"
const target = new EventTarget();
const second = () => console.log("second");
target.addEventListener("ping", () => {
  console.log("first");
  target.removeEventListener("ping", second);
  target.addEventListener("ping", () => console.log("added"));
});
target.addEventListener("ping", second);
target.addEventListener("ping", () => console.log("capture"), true);
target.dispatchEvent(new Event("ping"));
