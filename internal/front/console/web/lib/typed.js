// What has been typed into forms. It outlives a reload, a visit to another page and a new sign-in, but not the tab.

import { digest } from "./digest.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */

/**
 * Secrets are left out, as is what has data-fresh: a consent, which must be given each time.
 * @param {HTMLElement} form
 */
const fieldsOf = (form) => /** @type {Field[]} */ ([...form.querySelectorAll(
  ":is(input, select, textarea)[name]:not([type=password], [type=file], [type=radio], [data-fresh])")]);

/** @param {Field} field */
const valueOf = (field) => (field instanceof HTMLInputElement && field.type === "checkbox" ? String(field.checked) : field.value);

/**
 * @param {Field} field
 * @param {string} value
 */
function restore(field, value) {
  if (field instanceof HTMLSelectElement && ![...field.options].some((option) => option.value === value)) return;
  if (field instanceof HTMLInputElement && field.type === "checkbox") field.checked = value === "true";
  else field.value = value;
  for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
}

/**
 * Fills a form with what was last typed into it, and keeps what is typed from now on.
 * A form is known by the page's address, its heading, and its fields as they begin.
 * @param {HTMLElement} form
 * @returns {() => void} forgets the text
 */
export function keepTyped(form) {
  const entries = () => fieldsOf(form).map((field) => [field.name, valueOf(field)]);
  const name = `questd.typed.${digest(JSON.stringify([location.hash, form.querySelector("h2")?.textContent, entries()]))}`;
  const forget = () => sessionStorage.removeItem(name);

  /** @type {Map<string, string>} */
  const kept = new Map(JSON.parse(sessionStorage.getItem(name) ?? "[]"));
  for (const field of fieldsOf(form)) {
    const value = kept.get(field.name);
    if (value !== undefined && value !== valueOf(field)) restore(field, value);
  }

  let tooLong = false;
  // Text that the browser has no room for is guarded by its question before a reload.
  const guard = (/** @type {Event} */ event) => tooLong && form.isConnected && event.preventDefault();
  form.addEventListener("input", () => {
    try {
      sessionStorage.setItem(name, JSON.stringify(entries()));
      tooLong = false;
    } catch {
      forget();
      tooLong = true;
      addEventListener("beforeunload", guard);
    }
  });
  return forget;
}
