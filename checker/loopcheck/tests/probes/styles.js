const computed = (element, names) => names.split(" ").map((it) => getComputedStyle(element).getPropertyValue(it)).join("|");

probe("displays", () => {
  const tags = `a address area article audio b button caption col datalist dd details dialog div fieldset h2 hr img input label
    legend li meter ol option p progress ruby script select slot span summary table tbody td template textarea tr x-y`;
  return tags.split(/\s+/).map((tag) => getComputedStyle(body.appendChild(document.createElement(tag))).display);
});
probe("states", () => {
  html("<p hidden></p><dialog open></dialog><input type=hidden><div popover></div><details><summary></summary></details><svg><g/></svg>");
  return [...body.querySelectorAll("*")].map((it) => getComputedStyle(it).display);
});
probe("initial", () =>
  computed(html("<div></div>"), `visibility pointer-events opacity color background-color position overflow overflow-y float z-index
    transition-duration transition-property animation-name animation-delay direction font-weight font-style content transform
    box-sizing will-change contain container-type filter content-visibility flex-direction --none unknown`.replace(/\s+/g, " ")),
);
probe("detached", () => computed(document.createElement("div"), "display visibility"));
probe("inherited", () => {
  const style = "visibility: hidden; pointer-events: none; color: teal; --x: 1; font-weight: bold; opacity: 0";
  return computed(html(`<div dir=rtl style="${style}"><p></p></div>`).firstChild, "visibility pointer-events color --x font-weight opacity direction");
});
probe("declared", () => {
  const style = "background: #f00; opacity: .50; overflow-y: scroll; z-index: 3; transition-delay: 150ms, 1s";
  return computed(html(`<div style="${style}"></div>`), "background-color overflow-x overflow z-index transition-delay");
});
probe("blockified", () => {
  html("<div style='display: flex'><span></span><slot><button></button></slot></div><b style='position: fixed'></b>");
  return [...body.querySelectorAll("span, button, b")].map((it) => getComputedStyle(it).display);
});
probe("cascade", () => {
  html("<style>#a { display: flex } p { display: none; visibility: hidden !important } @media print { p { opacity: 0 } }</style><p id=a style='visibility: visible'></p>");
  return computed(a, "display visibility opacity");
});
probe("live and read-only", () => {
  const [element, style] = [html("<p></p>"), getComputedStyle(body.firstChild)];
  element.style.display = "none";
  return [style.display, style.cssText, attempt(() => style.setProperty("color", "red")), attempt(() => (style.color = "red"))];
});
probe("an element's sheet", () => {
  const [element, { sheet }] = [html("<style>p { display: flex }</style><p id=a></p>"), body.firstChild];
  const seen = [sheet.insertRule("p { display: grid }", 1), computed(a, "display"), document.styleSheets[0] === sheet];
  sheet.disabled = true;
  seen.push(computed(a, "display"), attempt(() => sheet.insertRule("{")), attempt(() => sheet.deleteRule(2)), attempt(() => sheet.replaceSync("")));
  element.append("b { color: red } i { color: red }");
  return [...seen, element.sheet === sheet, element.sheet.cssRules.length, document.createElement("style").sheet];
});
probe("sides", () => {
  const { style } = html("<p style='padding-left: 9px; margin: 1px 0 2px; border: solid 3px'></p>");
  style.padding = "1px 2px";
  const seen = [style.paddingLeft, style.paddingBottom, style.margin, style.marginLeft, style.marginBottom];
  style.paddingLeft = "5px";
  seen.push(style.paddingLeft, style.borderTopWidth);
  style.padding = "";
  return [...seen, style.paddingLeft];
});
