// Who is in the match, and what the host can do about them: in the lobby, and in a table during play.

import { field, form, h, once, section } from "../dom.js";
import { confirm } from "./dialogs.js";
import { flag } from "./panels.js";

/** @import {Child, VNode} from "../dom.js" */
/** @import {MemberInfo, PageState} from "../generated.js" */
/** @import {Session} from "../session.js" */

/** @type {(session: Session, member: MemberInfo, isFull: boolean) => VNode} A full row has the host's figures and button. */
export function memberRow(session, { id, name, nation, role, isReady, isSelf, isWaiting, isHost, trouble, link }, isFull) {
  const remove = () => session.act({ remove: id });
  const askToRemove = () => confirm(`${name || "This guest"} is put out of the match.`, "Remove", remove);
  const figures = isFull && link && `${link[0]} ms · ${(link[1] * 100).toFixed(1)}% lost · ${(link[2] / 1000).toFixed(1)} kB/s`;
  const note = [isWaiting && "Asks to come in", trouble, figures].filter(Boolean).join(" · ");
  const isTicked = isReady && !session.state?.hasStarted;
  return h("div.row", { key: id },
    h("div.line", {},
      h("span.words", {},
        flag(session, nation),
        h("span.label", {}, name || (isSelf ? "You" : "A guest"), h("span.faint", {}, isHost && " (host)")),
        h(isTicked ? "span.value.good" : "span.value", {}, role, isTicked && " ✓")),
      isWaiting && h("button", { onclick: once(() => session.act({ admit: id })) }, "Admit"),
      isWaiting && h("button", { onclick: once(remove) }, "Refuse"),
      isFull && !isWaiting && !isSelf && session.state?.isHost && h("button", { onclick: askToRemove }, "Remove")),
    note && h("small", {}, note));
}

/** @type {(session: Session, state: PageState) => Child} */
function absentPlayers(session, { absent }) {
  const rows = absent.map(({ nation, name }) => {
    const seat = session.map?.atlas.nations[nation]?.name;
    const reset = () => session.act({ resetSeat: nation });
    const onclick = () => confirm(`${seat} loses its owner and its password, and anyone may ask for it.`, "Reset", reset);
    return h("div.row.line", {},
      h("span.words", {}, flag(session, nation), h("span.label", {}, name || "A player"), h("span.value", {}, seat)),
      h("button", { onclick }, "Reset"));
  });
  return rows.length > 0 && section("Seats kept for those who are away", rows);
}

/** @type {(state: PageState) => Child} */
function invitationPart({ invitation, isPublic }) {
  if (!invitation) return null;
  /** @param {Event & {target: HTMLInputElement}} event */
  const onfocus = (event) => event.target.select();
  const reach = invitation.includes("?relay=")
    ? "It works from anywhere."
    : isPublic
      ? "It works on this network. From elsewhere, it needs your router's address and a forwarded port."
      : "It works on this computer. The menu can host for others.";
  return h("section", {},
    h("h3", {}, "Invitation"),
    h("input", { "aria-label": "Invitation", value: invitation, readOnly: true, onfocus }),
    h("small", {}, reach));
}

/** @type {(session: Session, state: PageState) => Child} */
function settingsPart(session, { settings, canSet }) {
  const rows = settings.map(({ key, value, about }) => {
    /** @param {Event & {target: HTMLInputElement}} event */
    const onchange = async ({ target }) => (await session.act({ set: [key, target.value] })) || (target.value = value);
    return h("label.row.line.setting", {},
      h("span.label", {}, about || key),
      canSet ? h("input", { "aria-label": key, value, onchange }) : h("span.value", {}, value));
  });
  return rows.length > 0 && section("Settings", rows);
}

/** @type {(session: Session, state: PageState) => Child[]} */
export const tableParts = (session, state) => [
  section("Players",
    state.members.map((member) => memberRow(session, member, true)),
    form("form.inline", async ({ name }, element) => (await session.act({ name })) && element.reset(),
      field("Your name", "name", { required: true }),
      h("button", {}, "Set name")),
    state.canOversee && !state.isWaiting &&
      h("button", { onclick: () => session.act({ observe: null }) }, "Ask to watch the whole world")),
  absentPlayers(session, state),
  invitationPart(state),
  settingsPart(session, state),
];

/** @type {(session: Session, state: PageState) => VNode} */
export const table = (session, state) =>
  h("aside.card.table", { "aria-label": "The table" },
    h("header", {},
      h("div", {}, h("h2", {}, "This match"), h("small", {}, state.pause ?? `${state.daysPerSecond} days a second`)),
      h("button.icon", { "aria-label": "Close", onclick: () => session.set({ isTableOpen: false }) }, "×")),
    h("div.scroll", {}, tableParts(session, state)));
