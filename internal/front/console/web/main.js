// Signs the user in, and shows the page that the address names.

import { token } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { messageOf } from "./lib/format.js";
import { here } from "./lib/place.js";
import { identify, may } from "./lib/session.js";
import { auditPage } from "./pages/audit.js";
import { calendarPage } from "./pages/calendar.js";
import { catalogPage } from "./pages/catalog.js";
import { eventPage } from "./pages/event.js";
import { funnelPage } from "./pages/funnel.js";
import { grantsPage } from "./pages/grants.js";
import { jobsPage } from "./pages/jobs.js";
import { overviewPage } from "./pages/overview.js";
import { playerPage } from "./pages/player.js";
import { playersPage } from "./pages/players.js";
import { questPage } from "./pages/quest.js";
import { questsPage } from "./pages/quests.js";
import { switchesPage } from "./pages/switches.js";
import { versionsPage } from "./pages/versions.js";
import { button } from "./parts/controls.js";
import { applyTheme, shell } from "./parts/shell.js";
import { signIn } from "./parts/signin.js";
import { testClock, testStoreBand } from "./parts/testclock.js";
import { empty, notice } from "./parts/widgets.js";

/** @import { Child } from "./lib/dom.js" */
/** @import { Visit } from "./lib/place.js" */

/** @type {Map<string, {open: (visit: Visit) => Child | Promise<Child>, under?: string}>} */
const pages = new Map(Object.entries({
  overview: { open: overviewPage },
  quests: { open: questsPage },
  quest: { open: questPage, under: "quests" },
  funnel: { open: funnelPage, under: "quests" },
  calendar: { open: calendarPage },
  players: { open: playersPage },
  player: { open: playerPage, under: "players" },
  catalog: { open: catalogPage },
  versions: { open: versionsPage, under: "catalog" },
  grants: { open: grantsPage },
  event: { open: eventPage },
  jobs: { open: jobsPage },
  switches: { open: switchesPage },
  audit: { open: auditPage },
}));

/** @type {ReturnType<typeof shell> | undefined} undefined while nobody is signed in */
let frame;
let stay = new AbortController();
let visit = new AbortController();

/**
 * @param {unknown} error
 * @param {() => unknown} retry
 */
const failed = (error, retry) =>
  [h("h1", "", "This page cannot be shown"), notice("bad", messageOf(error)), h("div", "", button("Try again", retry))];

async function show() {
  if (!frame) return;
  const { main } = frame;
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const { page, params } = here();
  const found = pages.get(page);
  frame.highlight(found?.under ?? page);
  document.querySelector("dialog")?.close();
  fill(main, h("p", { class: "empty", "aria-busy": "true" }, "Loading…"));

  let content;
  try {
    content = found ? await found.open({ params, signal }) : [h("h1", "", "No such page"), empty("Choose one from the menu.")];
  } catch (error) {
    content = failed(error, show);
  }
  if (signal.aborted) return;
  fill(main, content);
  document.title = `${main.querySelector("h1")?.textContent} · questd`;
}

async function start() {
  frame = undefined;
  stay.abort();
  stay = new AbortController();
  visit.abort();
  try {
    const identity = await identify();
    if (!may("read-only")) {
      document.title = "Sign in · questd";
      fill(document.body, identity.test_store && testStoreBand(), signIn(start));
      document.querySelector("input")?.focus();
      return;
    }
    frame = shell(identity, signOut, stay.signal);
    // An open dialog would be closed, and what was typed into it lost.
    const follow = () => document.querySelector("dialog") ?? show();
    fill(document.body, identity.test_store && testClock(follow, stay.signal), frame.element);
    await show();
  } catch (error) {
    fill(document.body, h("main", "stack", failed(error, start)));
  }
}

function signOut() {
  token.forget();
  return start();
}

addEventListener("unauthorized", () => frame && signOut());
addEventListener("hashchange", () => {
  frame?.main.focus({ preventScroll: true });
  scrollTo(0, 0);
  show();
});
addEventListener("keydown", (event) => {
  const typing = event.target instanceof Element && event.target.closest("input, textarea, select, dialog, .editor");
  if (event.key !== "/" || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  frame?.search.focus();
});
applyTheme();
start();
