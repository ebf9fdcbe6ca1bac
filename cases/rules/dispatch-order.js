// @quirks none
// @claim output "capture", "plain", "dispatched"
addEventListener("ping", () => console.log("plain"));
addEventListener("ping", () => console.log("capture"), true);
dispatchEvent(new Event("ping"));
console.log("dispatched");
