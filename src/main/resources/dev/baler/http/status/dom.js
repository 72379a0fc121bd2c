// All text reaches the page through h(), as text nodes. Nothing here parses markup.

/** h("p.note", {title: "..."}, "text", child). Children may be nested arrays, or false for none. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) setAttribute(element, name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** The page's policy refuses a style attribute, but not the same through the style object. */
function setAttribute(element, name, value) {
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value);
}

/** Gives the parent these children, touching only what differs, so focus and selection stay. */
function show(parent, children) {
  children.forEach((wanted, index) => {
    const present = parent.childNodes[index];
    if (!present) parent.append(wanted);
    else if (present.nodeName !== wanted.nodeName) present.replaceWith(wanted);
    else if (!present.isEqualNode(wanted)) update(present, wanted);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

function update(present, wanted) {
  if (wanted instanceof Text) {
    present.data = wanted.data;
    return;
  }
  for (const name of present.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) present.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (present.getAttribute(name) !== value) setAttribute(present, name, value);
  }
  show(present, [...wanted.childNodes]);
}

/** By key, whether the reader has left a fold open. */
const folds = new Map();

/** A details element whose content is only made while it is open. */
function fold(selector, key, openAtFirst, summary, content) {
  const open = folds.get(key) ?? openAtFirst;
  const attributes = open ? { "data-key": key, open: "" } : { "data-key": key };
  return h(selector, attributes, h("summary", summary), open && content());
}

function meter(ratio, tone) {
  return h(`span.meter.${tone}`, h("span", { style: `width: ${percent(Math.min(1, ratio))}` }));
}

