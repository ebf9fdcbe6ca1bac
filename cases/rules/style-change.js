// @claim output "laid out"
document.body.innerHTML = "<style>p { transition: opacity 100ms } .gone { opacity: 0 }</style>";
addEventListener("transitionend", (event) => console.log(event.target.textContent));
const add = (textContent) => document.body.appendChild(Object.assign(document.createElement("p"), { textContent }));

const early = add("laid out");
void early.offsetHeight;
const late = add("never laid out");
early.className = late.className = "gone";
