// The page's own texts. Those of quests come from the catalog, in the language that the client asks for.

const en = {
  console: "Console",
  live: "live",
  connecting: "connecting…",
  play: "Play",
  playHint: "Each button sends events, as a game's server would.",
  bag: "Rewards",
  emptyBag: "No rewards yet.",
  sent: "Last sent",
  win: "Win a battle",
  lose: "Lose a battle",
  spend: "Spend gold",
  train: "Train for xp",
  levelUp: "Level up",
  buyPremium: "Buy premium",
  daily: "Dailies",
  pass: "Pass",
  story: "Story",
  more: "More",
  toClaim: "to claim",
  claim: "Claim",
  claimAll: "Claim all",
  accept: "Accept",
  reroll: "Swap",
  done: "Done",
  locked: "Locked",
  expired: "Expired",
  abandoned: "Given up",
  needs: "Needs:",
  not: "not",
  or: "or",
  tier: "Tier",
  forAll: "On finishing:",
  surprise: "A surprise",
  received: "You got",
  startsIn: "Starts in",
  opensIn: "Opens in",
  resetsIn: "Resets in",
  endsIn: "Ends in",
  days: "d",
};

const de: typeof en = {
  console: "Konsole",
  live: "live",
  connecting: "verbinde…",
  play: "Spielen",
  playHint: "Jeder Knopf sendet Ereignisse, wie der Server eines Spiels.",
  bag: "Belohnungen",
  emptyBag: "Noch keine Belohnungen.",
  sent: "Zuletzt gesendet",
  win: "Gewinnen",
  lose: "Verlieren",
  spend: "Gold zahlen",
  train: "EP sammeln",
  levelUp: "Aufsteigen",
  buyPremium: "Premium",
  daily: "Täglich",
  pass: "Pass",
  story: "Story",
  more: "Mehr",
  toClaim: "abzuholen",
  claim: "Abholen",
  claimAll: "Alles abholen",
  accept: "Annehmen",
  reroll: "Tauschen",
  done: "Erledigt",
  locked: "Gesperrt",
  expired: "Abgelaufen",
  abandoned: "Aufgegeben",
  needs: "Benötigt:",
  not: "nicht",
  or: "oder",
  tier: "Stufe",
  forAll: "Zum Abschluss:",
  surprise: "Eine Überraschung",
  received: "Du erhältst",
  startsIn: "Beginnt in",
  opensIn: "Öffnet in",
  resetsIn: "Neu in",
  endsIn: "Endet in",
  days: "T",
};

const germanItems = new Map(
  Object.entries({
    gold: "Gold",
    gem: "Edelstein",
    potion: "Trank",
    chest: "Truhe",
    token: "Marke",
    sword: "Schwert",
    bow: "Bogen",
    hero: "Held",
    mount: "Reittier",
    crown: "Krone",
  }),
);

export type Word = keyof typeof en;

const inGerman = (): boolean => document.documentElement.lang === "de";

export function say(word: Word): string {
  return (inGerman() ? de : en)[word];
}

/** An item that the page does not know is shown by its id. */
export function itemName(item: string): string {
  return (inGerman() ? germanItems.get(item) : undefined) ?? item;
}

export function digits(amount: number | bigint): string {
  return amount.toLocaleString(document.documentElement.lang);
}

/** Such as "3d 04:05:06". */
export function timeLeft(ms: number): string {
  const seconds = Math.ceil(ms / 1000);
  const days = Math.floor(seconds / 86_400);
  const clock = new Date(seconds * 1000).toISOString().slice(11, 19);
  return days > 0 ? `${days}${say("days")} ${clock}` : clock;
}

/** Fills the elements that name a word in `data-word`. */
export function translatePage(): void {
  for (const element of document.querySelectorAll<HTMLElement>("[data-word]")) {
    element.textContent = say(element.dataset["word"] as Word);
  }
}
