// Edits a catalog's files one at a time, and leads to each problem in them.

import { fill, h } from "../lib/dom.js";
import { button } from "./controls.js";
import { editor } from "./editor.js";
import { muted } from "./widgets.js";

/** @import { CatalogProblem } from "../lib/api.js" */
/** @import { CatalogFile } from "../lib/catalog.js" */

const baseOf = (/** @type {string} */ name) => name.slice(Math.max(name.lastIndexOf("/"), name.lastIndexOf("\\")) + 1);

/**
 * @param {CatalogFile[]} files at least one; they are changed in place
 * @param {boolean} readOnly
 * @param {HTMLElement} verdict goes under the text, so that the text stays put when it comes and goes
 * @param {() => void} onEdit
 */
export function folderEditor(files, readOnly, verdict, onEdit) {
  const names = h("div", { class: "row files", role: "group", "aria-label": "Files" });
  const list = h("div", "stack tight problems");
  let current = files[0];
  /** @type {Map<string, CatalogFile[]>} */
  let namesakes = new Map();
  /** @type {CatalogProblem[]} */
  let problems = [];
  /** @type {"bad" | "warn"} */
  let tone = "bad";

  const text = editor((edited) => {
    if (current) current.text = edited;
    problems = problems.filter(({ file }) => file !== current?.name); // their lines may have moved
    text.mark([]);
    onEdit();
  }, readOnly);

  /** Leaves out a name's folders, unless another file would then look the same. */
  const brief = (/** @type {string} */ name) => (namesakes.get(baseOf(name))?.length === 1 ? baseOf(name) : name);

  /** @param {CatalogFile | undefined} file */
  function open(file) {
    if (!file) return;
    if (file !== current) text.open(file.name, file.text);
    current = file;
    text.mark(problems.filter((problem) => problem.file === file.name).map((problem) => ({ ...problem, tone })));
    [...names.children].forEach((tab, i) => (tab.ariaPressed = String(files[i] === file)));
  }

  /** @param {CatalogFile | undefined} file to open */
  function listFiles(file) {
    namesakes = Map.groupBy(files, ({ name }) => baseOf(name));
    fill(names, files.map((one) => button(brief(one.name), () => open(one), { class: "small", title: one.name })));
    current = undefined;
    open(file);
  }

  /** @param {CatalogProblem} problem */
  function goTo(problem) {
    open(files.find(({ name }) => name === problem.file));
    text.goTo(problem);
  }

  function add() {
    const name = prompt("Name of the new file", "quests.yaml")?.trim();
    if (!name) return;
    if (files.some((file) => file.name === name)) throw new Error(`There is a file named ${name} already.`);
    files.push({ name, text: "quests: []\n" });
    listFiles(files.at(-1));
    onEdit();
  }

  function remove() {
    if (files.length === 1) throw new Error("A catalog needs at least one file.");
    if (!current || !confirm(`Remove ${current.name} from the unpublished catalog?`)) return;
    files.splice(files.indexOf(current), 1);
    listFiles(files[0]);
    onEdit();
  }

  listFiles(current);
  return {
    element: h("div", "stack",
      h("div", "row apart", names, !readOnly && h("div", "row", button("Add a file", add, { class: "small" }), button("Remove this file", remove, { class: "small" }))),
      text.element,
      verdict,
      list),
    /**
     * Lists the problems, and goes to the first if they are errors.
     * @param {CatalogProblem[]} found
     * @param {"bad" | "warn"} severity
     */
    show(found, severity) {
      [problems, tone] = [found, severity];
      fill(list, problems.map((problem) => h("button", { type: "button", class: `problem tone-${tone}`, click: () => goTo(problem) },
        h("code", "toned", [brief(problem.file), problem.line, problem.column].filter(Boolean).join(":")), ` ${problem.message} `, muted(problem.path))));
      if (problems[0] && tone === "bad") goTo(problems[0]);
      else open(current);
    },
  };
}
