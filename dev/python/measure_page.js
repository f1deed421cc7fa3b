// What check_site.py measures inside a page. Each check gives a list of faults.
/* global document, getComputedStyle, innerWidth, innerHeight, NodeFilter, Range */

/** @param {string} selector */
function shown(selector) {
  return [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility());
}

/** @param {Element} element */
function named(element) {
  return `<${element.localName}> "${element.textContent.trim().slice(0, 70)}"`;
}

/** Each visible piece of text, with its element and a box for each of its lines. */
function* texts() {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    const [element, text, range] = [node.parentElement, node.textContent?.trim(), new Range()];
    if (!text || !element?.checkVisibility()) continue;
    range.selectNode(node);
    const lines = [...range.getClientRects()].filter((line) => line.width > 0);
    if (lines.length > 0) yield { element, text, lines };
  }
}

/** @param {DOMRect} a @param {DOMRect} b */
function overlap(a, b) {
  return a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
}

function layoutFaults() {
  const faults = [];
  // Of the questions, one stands for all.
  const closed = shown("details:not([open], .questions > :not(:first-child))");
  closed.forEach((it) => it.setAttribute("open", ""));
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
  for (const { element, text, lines } of texts()) {
    const frame = element.closest(".scroll") ? element.closest("td, th") : element.closest(".card, main");
    const { left, right } = (frame ?? element).getBoundingClientRect();
    if (lines.some((it) => it.left < left - 1 || it.right > right + 1)) faults.push(`${named(element)} spills out`);
    if (parseFloat(getComputedStyle(element).fontSize) < 10) faults.push(`${named(element)} is too small`);
    if (/^([\d.,]+%?|[a-z]{1,12})$/i.test(text) && lines.some((it) => it.top > lines[0].top)) faults.push(`"${text}" is broken in two`);
    const mostLines = innerWidth >= 1000 && element.closest(".scores") ? 2 : 5;
    if (element.closest("tbody th") && lines.length > mostLines) faults.push(`${named(element)} is squeezed`);
  }
  for (const cell of shown(".scores :is(th, td)")) {
    if (cell.getBoundingClientRect().right > innerWidth) faults.push(`${named(cell)} is off the screen`);
  }
  for (const scroller of shown(".scroll")) {
    scroller.scrollLeft = scroller.scrollWidth;
    const name = scroller.querySelector("tbody th");
    const box = name?.getBoundingClientRect();
    if (name && box && scroller.scrollLeft > 0 && (box.left < 0 || box.right > innerWidth * 0.6)) {
      faults.push(`${named(name)} scrolls away or covers its row`);
    }
    scroller.scrollLeft = 0;
  }
  for (const chart of shown(".chart")) {
    const labels = [...chart.querySelectorAll("text")];
    for (const [at, label] of labels.entries()) {
      const touches = labels.slice(0, at).some((it) => overlap(it.getBoundingClientRect(), label.getBoundingClientRect()));
      if (touches) faults.push(`${named(label)} lies on another label`);
    }
  }
  closed.forEach((it) => it.removeAttribute("open"));
  return faults;
}

/** As WCAG defines it. @param {string} colour */
function luminance(colour) {
  const scale = colour.startsWith("rgb") ? 255 : 1;
  const [r, g, b] = (colour.match(/[\d.]+/g) ?? [])
    .map((part) => Number(part) / scale)
    .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}

/** @param {Element} element @returns {string} */
function ground(element) {
  const dot = element.matches("text.rank") && element.previousElementSibling;
  const colour = dot ? getComputedStyle(dot).fill : getComputedStyle(element).backgroundColor;
  return colour === "rgba(0, 0, 0, 0)" && element.parentElement ? ground(element.parentElement) : colour;
}

/** @param {boolean} isDark */
function colourFaults(isDark) {
  const faults = luminance(ground(document.body)) < 0.5 === isDark ? [] : ["the page ignores the scheme"];
  for (const { element } of texts()) {
    const style = getComputedStyle(element);
    const pair = [element.matches("text") ? style.fill : style.color, ground(element)].map(luminance);
    const contrast = (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
    if (!(contrast >= 4.5)) faults.push(`${named(element)} has a contrast of ${contrast.toFixed(1)}`);
  }
  return faults;
}

function stops() {
  return shown("a, summary, input, .scroll");
}

function focusFaults() {
  const element = document.activeElement;
  if (!element || element === document.body) return [];
  element.setAttribute("data-reached", "");
  if (getComputedStyle(element).outlineStyle === "none") return [`${named(element)} shows no focus`];
  const isSeen = [...element.getClientRects()].some(({ left, right, top, bottom }) => {
    const x = (Math.max(left, 0) + Math.min(right, innerWidth)) / 2;
    const y = (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2;
    return element.contains(document.elementFromPoint(x, y));
  });
  return isSeen ? [] : [`${named(element)} is hidden while it has the focus`];
}

function unreached() {
  return stops()
    .filter((it) => !it.hasAttribute("data-reached"))
    .map((it) => `${named(it)} cannot be reached`);
}

Object.assign(globalThis, { layoutFaults, colourFaults, stops, focusFaults, unreached });
