// Asks for a token.

import { token } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { identify, may } from "../lib/session.js";
import { field, form, input, submit } from "./controls.js";
import { brand } from "./shell.js";

/** @param {() => unknown} onSignedIn */
export function signIn(onSignedIn) {
  const secret = input("token", { type: "password", required: true });
  const check = async () => {
    if (!/^[!-~]+$/.test(secret.value.trim())) throw new Error("A token has only ASCII letters, digits and marks, and no spaces.");
    token.set(secret.value.trim());
    const { roles } = await identify();
    if (may("read-only")) return onSignedIn();
    token.forget();
    throw new Error(roles.length ? `The console needs the role operator, designer, support or read-only. This token has: ${roles.join(", ")}.` : "The server does not know this token.");
  };
  return h("main", "sign-in stack", brand(), h("div", "card", form(check,
    h("h1", "", "Sign in"),
    field("Token", secret, "An operator's, a designer's, support's or a read-only token. It is kept until this tab closes."),
    submit("Sign in"))));
}
