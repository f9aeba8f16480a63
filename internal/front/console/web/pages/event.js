// Sends a test event.

import { getOutline } from "../lib/catalog.js";
import { eventForm } from "../parts/eventform.js";
import { pageHead } from "../parts/widgets.js";

export async function eventPage() {
  return [pageHead("Test event", "See what an event would do. One that is sent counts and pays like any other."), eventForm(await getOutline())];
}
