type Child = Node | string | false | undefined;

/** Makes an element. Strings become text, so no name from a catalog or a player is ever read as HTML. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string | undefined>,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

/** One of the symbols in index.html. */
export function icon(name: string): SVGElement {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("class", `icon-${name}`);
  svg.setAttribute("aria-hidden", "true");
  const use = document.createElementNS(namespace, "use");
  use.setAttribute("href", `#${name}`);
  svg.append(use);
  return svg;
}

export function find(selector: string): HTMLElement {
  const element = document.querySelector<HTMLElement>(selector);
  if (element === null) throw new Error(`the page has no ${selector}`);
  return element;
}

/** Shows something for a few seconds. A screen reader speaks it. */
export function toast(kind: "rewards" | "failed", ...children: Child[]): void {
  const element = h("div", { class: `toast ${kind}` }, ...children);
  const toasts = find("#toasts");
  toasts.replaceChildren(...[...toasts.children].slice(-1), element);
  setTimeout(() => {
    element.remove();
  }, 3500);
}

/** Runs a button's request, and ignores the button until that ends. Disabling it would take away the focus. */
export function onPress(button: HTMLElement, request: () => Promise<unknown>): HTMLElement {
  button.addEventListener("click", () => {
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true";
    void request()
      .catch(showFailure)
      .finally(() => {
        button.ariaDisabled = null;
      });
  });
  return button;
}

export function showFailure(error: unknown): void {
  toast("failed", error instanceof Error ? error.message : String(error));
}
