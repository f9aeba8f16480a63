// Describes an event, and explains it or sends it.

import { fill, h } from "../lib/dom.js";
import { messageOf } from "../lib/format.js";
import { parse, readInt } from "../lib/json.js";
import { may } from "../lib/session.js";
import { explain } from "../lib/support.js";
import { field, form, input, submit } from "./controls.js";
import { explanationView } from "./explanation.js";
import { sendEvent } from "./sending.js";
import { card } from "./widgets.js";

/** @import { Outline } from "../lib/catalog.js" */
/** @import { GameEvent } from "../lib/support.js" */

const maxSuggestions = 1000;

/**
 * @param {Outline} outline
 * @param {string} [about] the one player whom it explains for; without one it asks, and can also send
 */
export function eventForm(outline, about) {
  const player = input("player", { required: true });
  const attr = input("attr", { required: true, list: "attributes" });
  const [delta, value, id] = [input("delta"), input("value"), input("id")];
  const tags = input("tags", { placeholder: '{"result": "win"}' });
  const result = h("div", { "aria-live": "polite" });

  /** @param {string} pressed */
  async function run(pressed) {
    fill(result);
    /** @type {GameEvent} */
    const event = {
      player: about ?? player.value, attr: attr.value, id: id.value || undefined,
      delta: readInt("Delta", delta.value), value: readInt("Value", value.value), tags: readTags(tags.value),
    };
    fill(result, pressed === "send" ? await sendEvent(event) : card("What it would do", explanationView(await explain(event.player, event))));
  }

  return [
    card(null, form(run,
      h("div", "fields",
        about === undefined && field("Player", player),
        field("Attribute", attr),
        field("Delta", delta, "Optional."),
        field("Value", value, "Optional."),
        field("Event id", id, "Optional. An id counts once.")),
      field("Tags", tags, "Optional. A JSON object, in which 5 and \"5\" differ."),
      h("datalist", { id: "attributes" }, outline.attributes.filter(({ statistic }) => !statistic).slice(0, maxSuggestions).map(({ name }) => h("option", { value: name }))),
      h("div", "row",
        submit("Explain", { value: "explain" }),
        about === undefined && may("ingest") && submit("Send for real", { value: "send", class: undefined }),
        h("span", "muted small", "Explaining changes nothing.")))),
    result,
  ];
}

/** @param {string} text */
function readTags(text) {
  try {
    return text.trim() === "" ? undefined : parse(text);
  } catch (cause) {
    throw new Error(`The tags must be JSON, such as {"result": "win"}. ${messageOf(cause)}`, { cause });
  }
}
