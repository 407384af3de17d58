// Makes and updates elements. Users' text goes only into text nodes, attributes and the canvas,
// never into markup.

const byId = (id) => document.getElementById(id);

function element(tag, className = "", ...content) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content);
  return made;
}

// Text that loses its middle where it does not fit.
function clipped(text) {
  const characters = [...text];
  const tail = characters.length > 24 ? characters.splice(-18) : [];
  const parts = [characters, tail].map((part) => element("span", "", part.join("")));
  return Object.assign(element("span", "clipped", ...parts), { title: text });
}

// The two lines above a chart. The figures have their own, so that no name can push them out.
function setCaption(id, subject, figures = "") {
  byId(id).replaceChildren(clipped(subject), element("span", "", figures));
}

// The children of an element, for the few items of a long list that are in view. An item that stays
// in view keeps its element, and so the focus.
class VisibleItems {
  constructor(parent, make) {
    Object.assign(this, { parent, make, elements: new Map() });
  }

  clear() {
    this.elements.clear();
    this.parent.replaceChildren();
  }

  show(items) {
    const wanted = new Set(items);
    for (const [item, child] of this.elements) {
      if (wanted.has(item)) continue;
      this.elements.delete(item);
      child.remove();
    }
    let next = this.parent.firstChild;
    for (const item of items) {
      if (this.elements.has(item)) next = this.elements.get(item).nextSibling;
      else this.elements.set(item, this.parent.insertBefore(this.make(item), next));
    }
  }
}

// Scrolls a box, and not the page, as little as brings a band of its content into view.
function scrollToBand(box, top, height) {
  box.scrollTop = Math.min(top, Math.max(box.scrollTop, top + height - box.clientHeight));
}
