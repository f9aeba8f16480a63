// A text editor that numbers its lines and shows each problem on its line.

import { fill, h } from "../lib/dom.js";

/** @typedef {{line: number, column: number, message: string, tone: "bad" | "warn"}} Mark */

const rowHeight = 20; // --row in the style sheet

/**
 * It is a plain textarea, so undo, input methods and screen readers work, and Tab leaves it.
 * @param {(text: string) => void} onEdit
 * @param {boolean} readOnly
 */
export function editor(onEdit, readOnly) {
  const area = h("textarea", { name: "text", wrap: "off", spellcheck: "false", autocapitalize: "off", readonly: readOnly });
  const rows = h("div", { class: "rows", "aria-hidden": "true" });
  /** @type {Mark[]} */
  let marks = [];
  let lines = [""];

  // Only the rows in sight are made, so a long file costs no more than a short one.
  function paint() {
    const first = Math.floor(area.scrollTop / rowHeight);
    rows.style.top = `${first * rowHeight - area.scrollTop}px`;
    fill(rows, lines.slice(first, first + Math.ceil(area.clientHeight / rowHeight) + 1).map((text, i) => {
      const mark = marks.find(({ line }) => line === first + i + 1);
      const remark = mark && h("span", "remark", mark.message);
      if (remark) remark.style.left = `calc(4.5rem + ${columnsOf(text) + 3}ch - ${area.scrollLeft}px)`;
      return h("div", mark ? `marked tone-${mark.tone}` : "", h("span", "", String(first + i + 1)), remark);
    }));
  }
  area.addEventListener("scroll", paint);
  area.addEventListener("input", () => {
    lines = area.value.split("\n");
    onEdit(area.value);
    paint();
  });
  new ResizeObserver(paint).observe(area);

  return {
    element: h("div", "editor", rows, area),
    /**
     * @param {string} name
     * @param {string} text
     */
    open(name, text) {
      area.ariaLabel = `Text of ${name}`;
      area.value = text;
      lines = area.value.split("\n");
      area.setSelectionRange(0, 0);
      area.scrollTo(0, 0);
      paint();
    },
    /** @param {Mark[]} next */
    mark(next) {
      marks = next;
      area.ariaInvalid = String(marks.some(({ tone }) => tone === "bad"));
      paint();
    },
    /** @param {{line: number, column: number}} place counted from 1, in characters */
    goTo({ line, column }) {
      const row = Math.max(line - 1, 0);
      const offset = lines.slice(0, row).reduce((sum, text) => sum + text.length + 1, 0) +
        [...(lines[row] ?? "")].slice(0, Math.max(column - 1, 0)).join("").length;
      area.setSelectionRange(offset, offset);
      area.focus();
      area.scrollTop = row * rowHeight - area.clientHeight / 2;
    },
  };
}

/**
 * Counts a Chinese or other wide character as two.
 * @param {string} text
 */
const columnsOf = (text) => text.length + (text.match(/[\u2e80-\ud7a3\uff00-\uff60]/g)?.length ?? 0);
