// Says whether a quest runs now, by its mode and its window together.

import { badge } from "./widgets.js";

/** @import { Phase } from "../lib/catalog.js" */
/** @import { Tone } from "./widgets.js" */

/** @type {Record<Phase, {label: string, tone: Tone, meaning: string}>} */
export const phases = {
  upcoming: { label: "not open yet", tone: "info", meaning: "Its window has not opened, so nothing counts yet." },
  open: { label: "live", tone: "good", meaning: "" },
  claims: { label: "claims only", tone: "warn", meaning: "Its window has closed. Nothing new counts, but players can still claim." },
  between: { label: "between windows", tone: "info", meaning: "It is closed until its window next opens." },
  ended: { label: "ended", tone: "plain", meaning: "Its window is over, so nothing new counts." },
};

/**
 * @param {string} mode
 * @param {Phase} phase
 */
export function standing(mode, phase) {
  const { label, tone } = phases[phase];
  return [mode !== "live" && badge(mode), " ", (mode === "live" || phase !== "open") && badge(label, tone)];
}
