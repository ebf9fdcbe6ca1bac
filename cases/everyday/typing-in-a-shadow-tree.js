// The window hears of the host, and the tree itself of its field. `change` does not leave the tree.
// @user type input ab
// @user blur input
// @user dblclick button
// @claim always "change INPUT" before "focusout DIV"
// @claim never "change DIV"
const tree = document.body.appendChild(document.createElement("div")).attachShadow({ mode: "open" });
tree.innerHTML = "<input><button>Go</button>";
const log = ({ type, target, detail }) => console.log(type, target.nodeName + (detail ? ` ${detail}` : ""));
const types = "focusin focusout keydown keypress beforeinput input keyup change mousedown mouseup click dblclick";
for (const type of types.split(" ")) addEventListener(type, log);
tree.addEventListener("change", log);
