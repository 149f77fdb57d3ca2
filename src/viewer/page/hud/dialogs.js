// Modal dialogs.

import { byId, h, once, render } from "../dom.js";

/** @import {Child} from "../dom.js" */

/** @type {(title: string, body: (close: (after?: unknown) => void) => Child | Child[]) => void} */
export function ask(title, body) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));
  const close = () => dialog.close();
  dialog.close();
  dialog.replaceChildren();
  render(dialog, [
    h("header", {}, h("h2", {}, title), h("button.icon", { "aria-label": "Close", onclick: close, tabIndex: -1 }, "×")),
    h("div.scroll", {}, body(close)),
  ]);
  dialog.showModal();
  dialog.querySelector("input")?.focus();
}

/** @type {(question: string, verb: string, proceed: () => unknown, details?: Child[]) => void} */
export const confirm = (question, verb, proceed, details = []) =>
  ask(verb, (close) => [
    h("p", {}, question),
    h("section", {}, details),
    h("div.inline", {},
      h("button.main", { onclick: once(() => close(proceed())) }, verb),
      h("button", { onclick: close }, "Cancel")),
  ]);
