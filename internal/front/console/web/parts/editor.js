// A text editor for YAML and tables, which shows each problem on its line.

import { h } from "../lib/dom.js";
import {
  Compartment, Decoration, EditorState, EditorView, HighlightStyle, bracketMatching, defaultKeymap, drawSelection, highlightActiveLine,
  history, historyKeymap, indentOnInput, keymap, lineNumbers, lintKeymap, search, searchKeymap, setDiagnostics, syntaxHighlighting, tags, yaml,
} from "../libraries/codemirror.js";

/** @typedef {{line: number, column: number}} Place counted from 1, in characters; 0 is unknown */
/** @typedef {Place & {message: string, tone: "bad" | "warn"}} Mark */

const tint = (/** @type {string} */ color, /** @type {number} */ percent) => `color-mix(in srgb, var(${color}) ${percent}%, transparent)`;

// The page's style sheets stop at the shadow root, but their colours pass through it.
const theme = EditorView.theme({
  "&": { height: "100%", color: "var(--ink)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "13px/20px var(--mono)" },
  ".cm-gutters": { background: "var(--sunken)", color: "var(--muted)", border: "0" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "2.4rem", padding: "0 0.6rem" },
  ".cm-cursor": { borderColor: "var(--ink)" },
  ".cm-activeLine": { background: tint("--muted", 7) },
  ".cm-selectionBackground, &.cm-focused > .cm-scroller > .cm-selectionLayer .cm-selectionBackground": { background: tint("--accent", 25) },
  ".cm-searchMatch": { background: tint("--warn", 30) },
  ".cm-panels, .cm-tooltip": { background: "var(--sunken)", color: "var(--ink)", borderColor: "var(--line)" },
  ".cm-textfield, .cm-button": { background: "var(--card)", color: "inherit", border: "1px solid var(--edge)", borderRadius: "6px", fontSize: "inherit" },
  ".cm-panel [name=close]": { color: "inherit" },
  // The library underlines with a picture, which the Content-Security-Policy refuses.
  ".cm-lintRange": { backgroundImage: "none !important", textDecoration: "underline wavy var(--tone)" },
  ".marked": { background: tint("--tone", 14) },
  ".marked::after": { content: "attr(data-remark)", marginLeft: "3ch", color: "var(--tone)", fontStyle: "italic" },
  ".tone-bad": { "--tone": "var(--bad)" },
  ".tone-warn": { "--tone": "var(--warn)" },
});

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: tags.labelName, color: "var(--info)" },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
]);

// Tab is not bound, so it leaves the editor as it leaves any field. Ctrl+] and Ctrl+[ indent.
const common = [
  theme, lineNumbers(), highlightActiveLine(), drawSelection(), history(), search({ top: true }),
  keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
];
const forYAML = [yaml(), syntaxHighlighting(colours), indentOnInput(), bracketMatching()];

/** @param {(text: string) => void} onEdit */
export function editor(onEdit) {
  const element = h("div", "editor");
  // Only in a shadow root does the library add its styles in a way that the Content-Security-Policy allows.
  const root = element.attachShadow({ mode: "open" });
  const view = new EditorView({ root, parent: root });
  const remarks = new Compartment();
  const listener = EditorView.updateListener.of((update) => update.docChanged && onEdit(update.state.doc.toString()));
  /** @type {Map<string, EditorState>} each file that was left, with its cursor and what can be undone */
  const left = new Map();
  let current = "";

  /** @param {Place} place */
  function find({ line, column }) {
    const { doc } = view.state;
    const { from, text } = doc.line(Math.min(Math.max(line, 1), doc.lines));
    const before = Math.max(column - 1, 0);
    return { start: from, at: from + [...text.slice(0, 2 * before)].slice(0, before).join("").length };
  }

  return {
    element,
    /**
     * @param {string} name
     * @param {string} text
     * @param {boolean} isTable
     */
    open(name, text, isTable) {
      left.set(current, view.state);
      current = name;
      const known = left.get(name);
      view.setState(known?.doc.toString() === text ? known : EditorState.create({
        doc: text,
        extensions: [common, isTable ? [] : forYAML, listener, remarks.of([]), EditorView.contentAttributes.of({ "aria-label": `Text of ${name}` })],
      }));
      view.dispatch({ scrollIntoView: true });
    },
    /** @param {Mark[]} marks */
    mark(marks) {
      const placed = marks.filter(({ line }) => line > 0).map((mark) => ({ ...mark, ...find(mark) }));
      const lines = [...Map.groupBy(placed, ({ start }) => start)].map(([start, same]) =>
        Decoration.line({ class: `marked tone-${same[0]?.tone}`, attributes: { "data-remark": same[0]?.message ?? "" } }).range(start));
      view.dispatch(
        setDiagnostics(view.state, placed.map(({ at, message, tone }) =>
          ({ from: at, to: view.state.wordAt(at)?.to ?? at, message, severity: tone === "bad" ? "error" : "warning" }))),
        { effects: remarks.reconfigure([
          EditorView.decorations.of(Decoration.set(lines, true)),
          EditorView.contentAttributes.of({ "aria-invalid": String(marks.some(({ tone }) => tone === "bad")) }),
        ]) });
    },
    /** @param {Place} place */
    goTo(place) {
      const { at } = find(place);
      view.dispatch({ selection: { anchor: at }, effects: EditorView.scrollIntoView(at, { y: "center" }) });
      view.focus();
    },
    /** Takes the library's listeners off the window. */
    close: () => view.destroy(),
  };
}
