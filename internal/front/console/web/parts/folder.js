// Edits a catalog's files and tables one at a time, and leads to each problem in them.

import { cellOf } from "../lib/catalog.js";
import { fill, h } from "../lib/dom.js";
import { messageOf } from "../lib/format.js";
import { readText } from "../lib/upload.js";
import { button } from "./controls.js";
import { editor } from "./editor.js";
import { toast } from "./toast.js";
import { muted } from "./widgets.js";

/** @import { CatalogProblem } from "../lib/api.js" */
/** @import { CatalogFile } from "../lib/catalog.js" */

const baseOf = (/** @type {string} */ name) => name.slice(Math.max(name.lastIndexOf("/"), name.lastIndexOf("\\")) + 1);
const folderOf = (/** @type {string} */ name) => name.slice(0, name.length - baseOf(name).length);
const isTable = (/** @type {string} */ name) => /\.(csv|tsv|txt)$/i.test(name);

/**
 * A problem is marked on its template's line, and on its row of a table.
 * @param {CatalogProblem} problem
 */
const placesOf = (problem) => [
  problem,
  ...(problem.table ? [{ file: problem.table, line: problem.table_line ?? 0, column: 0, message: [problem.heading, problem.message].filter(Boolean).join(": ") }] : []),
];

/**
 * @param {CatalogFile[]} files at least one; they are changed in place
 * @param {HTMLElement} verdict goes under the text, so that the text stays put when it comes and goes
 * @param {() => void} onEdit
 */
export function folderEditor(files, verdict, onEdit) {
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
    problems = problems.filter(({ file, table }) => file !== current?.name && table !== current?.name); // their lines may have moved
    text.mark([]);
    onEdit();
  });

  /** Leaves out a name's folders, unless another file would then look the same. */
  const brief = (/** @type {string} */ name) => (namesakes.get(baseOf(name))?.length === 1 ? baseOf(name) : name);

  /** @param {CatalogFile | undefined} file */
  function open(file) {
    if (!file) return;
    if (file !== current) text.open(file.name, file.text, isTable(file.name));
    current = file;
    text.mark(problems.flatMap(placesOf).filter((place) => place.file === file.name).map((place) => ({ ...place, tone })));
    [...names.children].forEach((tab, i) => (tab.ariaPressed = String(files[i] === file)));
  }

  /** @param {CatalogFile | undefined} file to open */
  function listFiles(file) {
    namesakes = Map.groupBy(files, ({ name }) => baseOf(name));
    fill(names, files.map((one) => button(brief(one.name), () => open(one), { class: "small", title: one.name })));
    current = undefined;
    open(file);
  }

  /**
   * Goes to the cell's row if a cell is at fault, and else to the YAML.
   * @param {CatalogProblem} problem
   */
  function goTo(problem) {
    const place = (problem.heading && placesOf(problem)[1]) || problem;
    open(files.find(({ name }) => name === place.file));
    text.goTo(place);
  }

  /** A template names a table from its own folder, so that is where new files go. */
  const beside = (/** @type {string} */ name) => folderOf(current?.name ?? "") + name;

  function add() {
    const typed = prompt("Name of the new file or table", "quests.yaml")?.trim();
    if (!typed) return;
    const name = beside(typed);
    if (files.some((file) => file.name === name)) throw new Error(`There is a file named ${name} already.`);
    files.push({ name, text: isTable(name) ? "" : "quests: []\n" });
    listFiles(files.at(-1));
    onEdit();
  }

  /**
   * Replaces the files of the same names, and adds the others. If one cannot be read, nothing changes.
   * @param {File[]} chosen
   */
  async function upload(chosen) {
    const texts = await Promise.all(chosen.map(readText));
    const targets = chosen.map(({ name }) => {
      const same = namesakes.get(name) ?? [];
      const target = same.length > 1 ? same.find((file) => file.name === beside(name)) : same[0];
      if (!target && same.length > 1) throw new Error(`Several files are named ${name}. Open the one to replace first.`);
      return target ?? { name: beside(name), text: "" };
    });
    const replaced = targets.filter((target) => files.includes(target));
    targets.forEach((target, i) => (target.text = texts[i] ?? ""));
    files.push(...targets.filter((target) => !replaced.includes(target)));
    problems = [];
    fill(list);
    listFiles(targets[0]);
    onEdit();
    toast(`${targets.map((target) => `${replaced.includes(target) ? "Replaced" : "Added"} ${brief(target.name)}.`).join(" ")} Nothing is published yet.`, "info");
  }

  const chooser = h("input", { type: "file", name: "upload", "aria-label": "Files to upload", multiple: true, hidden: true, accept: ".csv,.tsv,.txt,.yaml,.yml,.json" });
  chooser.addEventListener("change", () => {
    const chosen = [...(chooser.files ?? [])];
    chooser.value = ""; // so that the same file can be chosen again
    if (chosen.length > 0) upload(chosen).catch((error) => toast(messageOf(error), "bad"));
  });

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
      h("div", "row apart", names, h("div", "row",
        chooser,
        button("Upload files", () => chooser.click(), { class: "small" }),
        button("Add a file", add, { class: "small" }),
        button("Remove this file", remove, { class: "small" }))),
      text.element,
      verdict,
      list),
    close: text.close,
    /**
     * Lists the problems, and goes to the first if they are errors.
     * @param {CatalogProblem[]} found
     * @param {"bad" | "warn"} severity
     */
    show(found, severity) {
      [problems, tone] = [found, severity];
      fill(list, problems.map((problem) => h("button", { type: "button", class: `problem tone-${tone}`, click: () => goTo(problem) },
        h("code", "toned", [brief(problem.file), problem.line, problem.column].filter(Boolean).join(":")),
        cellOf(problem) && h("b", "", ` ${cellOf(problem, brief)}:`), ` ${problem.message} `, muted(problem.path))));
      if (problems[0] && tone === "bad") goTo(problems[0]);
      else open(current);
    },
  };
}
