// Laying out the panels that the server writes, and their tooltips.

import { css } from "../colours.js";
import { field, form, h, once } from "../dom.js";
import { ask, confirm } from "./dialogs.js";

/** @import {Child, VNode} from "../dom.js" */
/** @import {Button, Line, Panel} from "../generated.js" */
/** @import {Session} from "../session.js" */

/** @type {(session: Session, nation: number | null) => string | undefined} */
export const colourOf = (session, nation) => {
  const colour = session.map?.atlas.nations[nation ?? -1]?.colour;
  return colour && css(colour);
};

/** @type {(session: Session, nation: number | null) => Child} */
export const flag = (session, nation) => nation !== null && h("i.flag", { colour: colourOf(session, nation) });

/** @type {(line: Line) => VNode[]} The tone colours the value, or the label if there is none. */
const words = ({ label, value, tone }) =>
  [h(value ? "span.label" : `span.label.${tone}`, {}, label), h(`span.value.${tone}`, {}, value)];

/** @type {(lines: Line[]) => VNode[]} */
export const tipLines = (lines) =>
  lines.map((line) =>
    h("div", {},
      h("div.line", {}, words(line)),
      line.note && h("small", {}, line.note),
      h("div.parts", {}, tipLines(line.tip))));

/** @type {(session: Session, button: Button) => VNode} A refused order's button can still be pressed, to show why. */
function orderButton(session, { label, price, order, refusal, warning, tip: effects }) {
  const give = () => session.act({ order });
  const press = () => (warning && !refusal ? confirm(warning, label, give, tipLines(effects)) : give());
  const isRepeatable = typeof order === "object" && ("develop" in order || "recruit" in order);
  const onclick = isRepeatable ? press : once(press);
  const tip = () => [...(refusal ? [h("div.bad", {}, refusal)] : []), ...tipLines(effects)];
  return h(refusal ? "button.refused" : "button", { onclick, tip }, label, price && h("span.price", {}, price));
}

/** @type {(session: Session, line: Line) => VNode} */
export function row(session, line) {
  const { focus, buttons } = line;
  const text = [flag(session, line.flag), ...words(line)];
  return h(line.tip.length ? "div.row.explained" : "div.row", { tip: line.tip.length > 0 && (() => tipLines(line.tip)) },
    h("div.line", {},
      line.label && (focus ? h("button.link", { onclick: () => session.visit(focus) }, text) : h("span.words", {}, text)),
      buttons.map((button) => orderButton(session, button))),
    line.note && h("small", {}, line.note));
}

/** @type {(session: Session, panel: Panel) => VNode[]} */
export const sections = (session, panel) =>
  panel.sections.map(({ title, lines }) =>
    h("section", { "aria-label": title || undefined },
      title && h("h3", {}, title,
        title === "First steps" && h("button.link", { onclick: () => session.act({ hideHints: null }) }, "Hide")),
      lines.map((line) => row(session, line))));

/** @type {(session: Session, province: number) => void} */
const rename = (session, province) =>
  ask("Your own name for it", (close) =>
    form("form.inline", ({ name }) => close(session.act({ order: { rename: { province, name } } })),
      field("Name", "name", { maxLength: 64 }),
      h("button.main", {}, "Rename")));

/** @type {(session: Session, panel: Panel, extra: Child) => VNode} */
export function sidePanel(session, panel, extra) {
  const { renames } = panel;
  return h("aside.card.panel", { "aria-label": "Details", key: panel.title, colour: colourOf(session, panel.flag) },
    h("header", {},
      h("div", {}, h("h2", {}, panel.title), h("small", {}, panel.text)),
      renames !== null && h("button.icon", { "aria-label": "Rename", onclick: () => rename(session, renames) }, "✎"),
      h("button.icon", { "aria-label": "Close", onclick: () => session.select() }, "×")),
    extra,
    session.escorts.length > 0 &&
      h("small.offer", {}, `${session.escorts.length} more march with it. Click the marker again for one alone.`),
    h("div.scroll", {}, sections(session, panel)));
}

/** @type {(session: Session, event: Panel) => VNode} */
export const eventPopup = (session, event) =>
  h("aside.card.event", { "aria-label": "Event", key: event.title, colour: colourOf(session, event.flag) },
    h("header", {}, h("h2", {}, event.title)),
    h("div.scroll", {}, h("p", {}, event.text), sections(session, event)));
