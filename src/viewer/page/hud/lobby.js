// Who is in the match, picking a nation, and chat.

import { field, form, h } from "../dom.js";
import { openMenu } from "./menu.js";
import { flag } from "./panels.js";

/** @import {Child, VNode} from "../dom.js" */
/** @import {MemberInfo, PageState} from "../generated.js" */
/** @import {Session} from "../session.js" */

/** @type {(session: Session, member: MemberInfo) => VNode} */
export function memberRow(session, { id, name, nation, role, isReady, isSelf, isWaiting }) {
  const seat = session.map?.atlas.nations[nation ?? -1]?.name ?? (role === "visitor" ? "Choosing" : role);
  return h("div.row.line", {},
    h("span.words", {},
      flag(session, nation),
      h("span.label", {}, name || (isSelf ? "You" : "A guest")),
      h(isReady ? "span.value.good" : "span.value", {}, seat, isReady && " ✓")),
    isWaiting && h("button", { onclick: () => session.act({ admit: id }) }, "Admit"),
    isWaiting && h("button.icon", { "aria-label": "Turn away", onclick: () => session.act({ turnAway: id }) }, "×"));
}

/** @type {(session: Session, state: PageState) => Child} The offer of the nation whose panel is open. */
export function seatOffer(session, state) {
  const nation = session.focus?.nation;
  const isOwn = state.members.some((it) => it.isSelf && it.nation === nation);
  if (state.stage !== "lobby" || nation === undefined || isOwn) return null;
  // A password only opens a seat from another computer.
  const isAlone = state.isHost && state.members.length === 1 && state.invitation?.includes("@127.");
  return form("form.offer", ({ password = "" }) => session.act({ sit: { nation, password } }),
    !isAlone && field("Optional: a password, to play it from elsewhere", "password", { type: "password" }),
    h("button.main", {}, `Play as ${session.map?.atlas.nations[nation].name}`));
}

/** @type {(session: Session, state: PageState) => VNode} */
export function lobby(session, state) {
  const { isHost, invitation, members, canCommand } = state;
  const isReady = members.some((it) => it.isSelf && it.isReady);
  const onclick = () => session.act(isHost ? { start: null } : { ready: !isReady });
  /** @param {Event & {target: HTMLInputElement}} event */
  const onfocus = (event) => event.target.select();
  const advice = canCommand
    ? "Once the match starts, you see only what is bright: your land, your armies, and what they touch. The rest is fog."
    : "Click a nation on the map to play it.";
  return h("aside.card.side", { "aria-label": "Lobby" },
    h("header", {}, h("h2", {}, canCommand ? "Ready?" : "Pick a nation")),
    h("div.scroll", {},
      h("p", {}, advice),
      h("section", {}, h("h3", {}, "Players"), members.map((member) => memberRow(session, member))),
      invitation && h("section", {},
        h("h3", {}, "Invitation"),
        h("input", { "aria-label": "Invitation", value: invitation, readOnly: true, onfocus }),
        h("small", {}, invitation.includes("@127.")
          ? "It works on this computer. The menu can host for others."
          : invitation.includes("?relay=")
            ? "It works from anywhere."
            : "It works on this network. From elsewhere, it needs your router's address and a forwarded port.")),
      h("section.stack", {},
        h("button.main", { onclick, disabled: !canCommand }, isHost ? "Start the match" : isReady ? "Not ready" : "Ready"),
        h("button", { onclick: () => openMenu(session) }, "Load, join or replay"))));
}

/** @type {(session: Session) => VNode} */
export const chat = (session) =>
  h("aside.chat", { "aria-label": "Chat" },
    h("div.log", {}, session.chat.toReversed().map(({ speaker, text }) => h("div", {}, h("b", {}, `${speaker}: `), text))),
    form("form", ({ text }, element) => {
      if (text.trim()) session.act({ say: text });
      element.reset();
    }, field("Say something", "text", { maxLength: 1000 })));
