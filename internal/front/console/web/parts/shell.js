// The frame around every page: navigation, the player search, the theme and signing out.

import { h, svg } from "../lib/dom.js";
import { go, href } from "../lib/place.js";
import { alarm } from "./alarm.js";
import { button, form, input, select } from "./controls.js";
import { toasts } from "./toast.js";

/** @import { Identity } from "../lib/session.js" */

/** Each section's page, label and icon. */
const sections = /** @type {const} */ ([
  ["overview", "Overview", "M3 12h4l3-8 4 16 3-8h4"],
  ["quests", "Quests", "M5 21V4m0 1h14l-3 4.5 3 4.5H5"],
  ["calendar", "Calendar", "M4 5h16v16H4zM4 10h16M8 3v4M16 3v4"],
  ["players", "Players", "M8 8a4 4 0 1 0 8 0 4 4 0 1 0-8 0M4 21c0-8 16-8 16 0"],
  ["catalog", "Catalog", "M6 3h9l4 4v14H6zM10 11h5M10 16h5"],
  ["grants", "Grants", "M3 8h18v4H3zM5 12v9h14v-9M12 8v13M12 8 8 3M12 8l4-5"],
  ["event", "Test event", "M21 3 3 10l7 4 4 7zM10 14 21 3"],
  ["jobs", "Jobs", "m12 3 9 5-9 5-9-5zM3 14l9 5 9-5"],
  ["switches", "Switches", "M8 6h8a6 6 0 0 1 0 12H8A6 6 0 0 1 8 6M14 12a2 2 0 1 0 4 0 2 2 0 1 0-4 0"],
  ["audit", "Audit log", "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0M12 7v5l3 3"],
]);

const themeKey = "questd.theme";

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(themeKey) ?? "system";
}

export const brand = () => h("div", "brand", h("img", { src: "console/icon.svg", alt: "", width: 28, height: 28 }), "questd");

/**
 * @param {Identity} identity
 * @param {() => unknown} signOut
 * @param {AbortSignal} signal aborted when the frame is taken down
 */
export function shell(identity, signOut, signal) {
  const main = h("main", { class: "stack", tabindex: -1 });
  const links = sections.map(([page, label, icon]) => h("a", { href: href(page) },
    svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: icon })), label));

  const search = input("find", { placeholder: "Find a player  /", "aria-label": "Find a player by id", "aria-keyshortcuts": "/", required: true });
  const find = () => {
    go("player", { id: search.value });
    search.value = "";
  };

  const theme = select("theme", [["system", "System theme"], ["light", "Light theme"], ["dark", "Dark theme"]], localStorage.getItem(themeKey));
  theme.ariaLabel = "Theme";
  theme.addEventListener("change", () => {
    localStorage.setItem(themeKey, theme.value);
    applyTheme();
  });

  const element = h("div", "shell",
    button("Skip to the content", () => main.focus(), { class: "skip" }),
    h("div", "side", h("header", "side-inner",
      brand(),
      h("search", "", form(find, search)),
      h("nav", { "aria-label": "Main" }, links),
      h("div", "side-foot", theme, identity.tokens && h("div", "row apart",
        h("span", "muted small", `${identity.name} (${identity.roles.join(", ")})`),
        button("Sign out", signOut, { class: "small" }))))),
    h("div", "", alarm(signal), main),
    toasts);

  return {
    element,
    main,
    search,
    /** @param {string} section */
    highlight(section) {
      links.forEach((link) => (link.ariaCurrent = link.hash === href(section) ? "page" : null));
    },
  };
}
