const MARKUP = "<div id=top><p id=a>one<b id=b>two</b>three</p><!--four--><p id=c><i id=d></i>five</p>six</div>";
const shown = (range) => `${name(range.startContainer)}:${range.startOffset}-${name(range.endContainer)}:${range.endOffset}`;
const markupOf = (node) => (node.outerHTML ?? node.data ?? [...node.childNodes].map(markupOf).join("|"));
const point = (top, node = pick(descendants(top))) => [node, below((node.length ?? node.childNodes.length) + 1)];

function randomRange(top) {
  const range = new Range();
  range.setStart(...point(top));
  range.setEnd(...point(top));
  return range;
}

probe("misuse", () => {
  const [top, range] = [html(MARKUP), document.createRange()];
  return [
    () => range.setStart(top, 9),
    () => range.setStart(document.doctype, 0),
    () => range.selectNode(document),
    () => range.comparePoint(new Text(), 0),
    () => (range.setStart(a, 0), range.setEnd(c, 0), range.surroundContents(document.createElement("u"))),
    () => range.compareBoundaryPoints(7, range),
  ].map(attempt);
});
probe("static", () => {
  const top = html(MARKUP);
  const range = new StaticRange({ startContainer: top, startOffset: 1, endContainer: top, endOffset: 3 });
  top.replaceChildren();
  return [shown(range), range instanceof AbstractRange];
});
probe("fragment", () => markupOf(document.createRange().createContextualFragment("<b>a</b>b")));
probe("selection", () => {
  const [top, selection] = [html(MARKUP), getSelection()];
  const state = () => `${selection.type} ${name(selection.anchorNode)}:${selection.anchorOffset} ${name(selection.focusNode)}:${selection.focusOffset}`;
  const seen = [state(), attempt(() => selection.getRangeAt(0))];
  selection.setBaseAndExtent(a.firstChild, 3, a.firstChild, 1);
  seen.push(state(), selection.direction, `${selection}`, selection.getRangeAt(0) === selection.getRangeAt(0));
  a.firstChild.insertData(0, "x");
  seen.push(state());
  selection.extend(c, 1);
  seen.push(state(), selection.containsNode(top), selection.containsNode(top, true));
  const range = selection.getRangeAt(0);
  selection.collapseToEnd();
  d.remove();
  seen.push(state(), shown(range));
  selection.removeAllRanges();
  return [...seen, state(), selection === document.getSelection()];
});
probe("fields", () => {
  const field = html("<input value=hello>");
  const caret = () => `${field.selectionStart}-${field.selectionEnd} ${field.selectionDirection} ${field.value}`;
  const steps = [
    () => {},
    () => (field.value = "hello"),
    () => (field.value = "goodbye"),
    () => field.setSelectionRange(2, 99, "backward"),
    () => (field.value = "goodbye"),
    () => (field.selectionEnd = 1),
    () => (field.selectionStart = 4),
    () => field.setRangeText("AB", 0, 1),
    () => field.setRangeText("C", 2, 6, "select"),
    () => field.setRangeText("DE"),
    () => field.select(),
    () => (field.type = "number"),
  ];
  return [...steps.map((step) => (step(), caret())), attempt(() => field.setSelectionRange(0, 0))];
});
probe("recursive filter", () => {
  const walker = document.createTreeWalker(html(MARKUP), NodeFilter.SHOW_ALL, () => walker.nextNode());
  return attempt(() => walker.nextNode());
});

for (let round = 0; round < 40; round++)
  probe(`random ranges ${round}`, () => {
    const top = html(MARKUP);
    const [ranges, seen] = [[1, 2, 3].map(() => randomRange(top)), []];
    const inner = () => pick(descendants(top).slice(1)) ?? top.appendChild(new Text("new"));
    const text = () => pick(descendants(top).filter((it) => it.nodeType === 3)) ?? top.appendChild(new Text("new"));
    const changes = [
      () => inner().remove(),
      () => inner().before("seven", document.createElement("hr")),
      (node = text()) => node.replaceData(below(node.length + 1), below(3), "xy"),
      (node = text()) => void node.splitText(below(node.length + 1)),
      () => void (text().data = "eight"),
      () => top.normalize(),
      () => markupOf(randomRange(top).cloneContents()),
      () => markupOf(randomRange(top).extractContents()),
      () => randomRange(top).deleteContents(),
      () => randomRange(top).insertNode(document.createElement("u")),
      () => randomRange(top).surroundContents(document.createElement("s")),
      () => [`${ranges[0]}`, ranges[0].comparePoint(...point(top)), ranges[0].intersectsNode(inner())],
      () => [ranges[0].compareBoundaryPoints(below(4), ranges[1]), name(ranges[2].commonAncestorContainer)],
    ];
    for (let count = 0; count < 6; count++) seen.push(attempt(pick(changes)), ranges.map(shown), top.innerHTML);
    return digest(seen.join());
  });

for (let round = 0; round < 20; round++)
  probe(`random traversal ${round}`, () => {
    const [top, seen] = [html(MARKUP), []];
    const verdicts = new Map(descendants(top).map((node) => [node, pick([1, 1, 2, 3])]));
    const [shows, filter] = [pick([-1, 1, 5]), { acceptNode: (node) => (seen.push(name(node)), verdicts.get(node)) }];
    const [walker, iterator] = [document.createTreeWalker(top, shows, filter), document.createNodeIterator(top, shows, filter)];
    const moves = "parentNode firstChild lastChild nextSibling previousSibling nextNode nextNode previousNode".split(" ");
    for (let count = 0; count < 20; count++) seen.push(name(walker[pick(moves)]()), name(walker.currentNode));
    for (let count = 0; count < 20; count++) {
      if (below(6) === 0) pick(descendants(top).slice(1))?.remove();
      seen.push(name(iterator[pick(moves.slice(5))]()), name(iterator.referenceNode), iterator.pointerBeforeReferenceNode);
    }
    return digest(seen.join());
  });
