// @claim output "constructed", "connected", "appended", "microtask"
customElements.define(
  "user-card",
  class extends HTMLElement {
    constructor() {
      super();
      console.log("constructed");
    }
    connectedCallback() {
      console.log("connected");
    }
  },
);
queueMicrotask(() => console.log("microtask"));
document.body.append(document.createElement("user-card"));
console.log("appended");
