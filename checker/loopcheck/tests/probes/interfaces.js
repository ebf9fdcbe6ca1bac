probe("svg", () => {
  const svg = html("<svg class=a><g><path/><linearGradient/><feFuncA/><tspan/><foreignObject><p></p></foreignObject><other/></g></svg>");
  const path = svg.querySelector("path");
  path.className.baseVal = "b";
  const kinds = [SVGGeometryElement, SVGGraphicsElement, SVGElement, HTMLElement].map((it) => path instanceof it);
  return [...descendants(svg).map((it) => it.constructor.name), ...kinds, svg.className.baseVal, path.outerHTML, path.ownerSVGElement === svg, svg.ownerSVGElement];
});
probe("transfer", () => {
  const [transfer, file] = [new DataTransfer(), new File(["a"], "a.txt", { type: "text/plain" })];
  transfer.setData("Text", "one");
  transfer.setData("text/html", "<b>");
  transfer.items.add(file);
  const seen = [transfer.types.join(" "), transfer.getData("text/plain"), transfer.getData("none"), [...transfer.items].map((it) => it.kind).join(" ")];
  transfer.clearData("text");
  return [...seen, attempt(() => transfer.items.add("x", "text/html")), transfer.items.length, transfer.files[0] === file];
});
probe("files", () => {
  const [field, transfer] = [html("<input type=file>"), new DataTransfer()];
  const before = field.files.length;
  transfer.items.add(new File([], "a.txt"));
  field.files = transfer.files;
  const seen = [before, field.files.item(0).name, field.value, document.createElement("input").files];
  field.value = "";
  return [...seen, field.files.length];
});
probe("events", () => {
  const data = new DataTransfer();
  return [
    new ClipboardEvent("paste", { clipboardData: data }).clipboardData === data,
    new DragEvent("drop", { dataTransfer: data, clientX: 2 }).clientX,
    attempt(() => new DragEvent("drop", { dataTransfer: {} })),
    new InputEvent("input").dataTransfer,
    new InputEvent("input").getTargetRanges().length,
    new TouchEvent("touchstart", { shiftKey: true }).touches.length,
    new MediaQueryListEvent("change", { matches: true }).matches,
    attempt(() => new FormDataEvent("formdata")),
    document.createEvent("DragEvent") instanceof MouseEvent,
  ];
});
probe("properties", () => {
  html("<form id=f><label id=a contenteditable spellcheck=false><input id=b list=c><img id=d translate=no></label><datalist id=c><option></datalist></form>");
  b.draggable = true;
  return [b.isContentEditable, f.isContentEditable, b.spellcheck, d.translate, d.draggable, b.getAttribute("draggable"), b.list.options.length, a.form.id, f.enctype, b.size];
});
probe("states", () => {
  html("<input id=a><input id=b readonly><p id=c></p>");
  a.focus();
  return [":read-write", ":read-only", ":focus-visible", ":popover-open", "p:invalid"].map((it) => [...body.querySelectorAll(it)].map(name).join("+"));
});

probe("tokens", () => {
  const link = document.createElement("link");
  link.relList.add("a", "b");
  link.part = "c d";
  link.part.remove("c");
  return [link.outerHTML, link.relList === link.relList, link.relList.supports("modulepreload")];
});

probe("parts of a link", () => {
  const link = html("<a href='http://u:p@a.test/b'></a>");
  Object.assign(link, { protocol: "https", port: "8", pathname: "c d", search: "e", hash: "f", password: "" });
  return [link.href, link.username, Object.assign(document.createElement("a"), { hash: "a" }).href];
});

probe("sections", () => {
  const table = html("<table><colgroup></colgroup><tbody id=a></tbody></table>");
  const before = [table.caption, table.tHead, table.tFoot];
  for (const part of ["TFoot", "TBody", "THead", "THead", "Caption"]) table[`create${part}`]();
  return [before, [...table.children].map(name), name(table.tHead)];
});

probe("a fieldset", () => {
  const set = html("<fieldset><input required></fieldset>");
  const seen = [set.checkValidity(), set.validity.valid, set.willValidate];
  set.setCustomValidity("no");
  return [...seen, set.checkValidity(), set.validity.customError, set.validationMessage];
});
