// Buttons, fields and forms.

import { fill, h } from "../lib/dom.js";
import { messageOf } from "../lib/format.js";
import { keepTyped } from "../lib/typed.js";
import { toast } from "./toast.js";
import { notice, toneOf } from "./widgets.js";

/** @import { Attributes, Child } from "../lib/dom.js" */

/**
 * Runs work unless the control is still busy with the last. The control keeps the focus, which a disabled one would lose.
 * @param {HTMLElement} control
 * @param {() => unknown} work
 * @param {(message: string) => void} report
 */
async function once(control, work, report) {
  if (control.ariaDisabled === "true") return;
  control.ariaDisabled = "true";
  try {
    await work();
  } catch (error) {
    report(messageOf(error));
  } finally {
    control.ariaDisabled = null;
  }
}

/**
 * @param {string} label
 * @param {() => unknown} onPress its failure is shown to the user
 * @param {Attributes} [attributes]
 */
export function button(label, onPress, attributes = {}) {
  const element = h("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", () => once(element, onPress, (message) => toast(message, "bad")));
  return element;
}

/**
 * @param {string} label
 * @param {Attributes} [attributes]
 */
export const submit = (label, attributes = {}) => h("button", { type: "submit", class: "primary", ...attributes }, label);

/**
 * A form whose named fields keep their text through a reload, until it is reset or leads to another page.
 * @param {(pressed: string) => unknown} onSubmit is told the value of the button; its failure is shown under the form
 * @param {...Child} content
 */
export function form(onSubmit, ...content) {
  const failure = h("div");
  const element = h("form", "stack", ...content, failure);
  const forget = keepTyped(element);
  element.addEventListener("reset", forget);
  // The first click of a double click may have been answered before the second comes.
  element.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target instanceof Element && event.target.closest("[type=submit]")) event.preventDefault();
  });
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    const pressed = event.submitter ?? element;
    const work = async () => {
      const address = location.hash;
      fill(failure);
      await onSubmit(pressed.getAttribute("value") ?? "");
      if (location.hash !== address) forget();
    };
    once(pressed, work, (message) => fill(failure, notice("bad", message)));
  });
  return element;
}

/**
 * @param {string} name
 * @param {Attributes} [attributes]
 */
export const input = (name, attributes = {}) =>
  h("input", { name, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });

/**
 * @param {string} name
 * @param {[value: string, label: string][]} options
 * @param {string | null} [chosen]
 */
export const select = (name, options, chosen) =>
  h("select", { name }, options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [hint]
 */
export const field = (label, control, hint) => h("label", "field", h("span", "", label), control, hint && h("span", "muted small", hint));

/**
 * A box that must be ticked before its form is sent, each time.
 * @param {string} name
 * @param {string} label
 */
export const consent = (name, label) => h("label", "consent", h("input", { type: "checkbox", name, required: true, "data-fresh": true }), label);

/**
 * A choice among a few modes.
 * @param {string} label
 * @param {string[]} modes
 * @param {string} current
 * @param {((mode: string) => unknown) | false} onChoose false if the user may only look
 */
export function segments(label, modes, current, onChoose) {
  return h("div", { class: "segments", role: "group", "aria-label": label }, modes.map((mode) =>
    button(mode, () => mode !== current && onChoose && onChoose(mode), {
      class: `tone-${toneOf(mode)}`, "aria-pressed": String(mode === current), "aria-label": `${label}: ${mode}`,
      disabled: !onChoose && mode !== current,
    })));
}

/**
 * Links to the parts of one page.
 * @param {[label: string, href: string, current: boolean][]} links
 */
export function tabs(links) {
  return h("nav", { class: "tabs", "aria-label": "Sections" }, links.map(([label, href, current]) =>
    h("a", { href, "aria-current": current && "page" }, label)));
}
