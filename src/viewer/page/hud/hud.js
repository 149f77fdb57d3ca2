// Everything that lies over the map.

import { field, form, h, section } from "../dom.js";
import { bottomBar, topBar } from "./bars.js";
import { closingScreen } from "./closing.js";
import { chat, lobby, seatOffer } from "./lobby.js";
import { memberRow, table } from "./members.js";
import { openMenu } from "./menu.js";
import { eventPopup, sections, sidePanel } from "./panels.js";

/** @import {Child, VNode} from "../dom.js" */
/** @import {PageState} from "../generated.js" */
/** @import {Session} from "../session.js" */

/** @type {(session: Session, state: PageState) => VNode} Says why no match is open. */
function noMatch(session, { parting }) {
  const join = parting?.needsPassword && session.request && "join" in session.request && session.request.join;
  return h("aside.card.side", { "aria-label": "No match" },
    h("header", {}, h("h2", {}, "No match is open")),
    h("div.scroll.stack", {},
      parting && h("div.bad", { role: "alert" }, parting.text),
      join && form("form.stack", ({ password }) => session.open({ join: { ...join, password } }),
        field("The server's password", "password", { type: "password", required: true }),
        h("button", {}, "Join")),
      h("button.main", { onclick: () => openMenu(session) }, "Host, load, join or replay")));
}

/** @type {(session: Session, state: PageState) => Child} */
function side(session, state) {
  const { stage, outline, members, truth } = state;
  if (stage === "lobby") return lobby(session, state);
  if (stage === "menu") return noMatch(session, state);
  const players = members.length > 1 && section("Players", members.map((it) => memberRow(session, it, false)));
  const parts = outline && !truth ? sections(session, outline) : [];
  return (players || parts.length > 0) && h("aside.card.side", { "aria-label": "Outline" }, h("div.scroll", {}, players, parts));
}

/** @type {(session: Session) => VNode} What the player is waiting for, and the latest news. */
function banners(session) {
  const { state } = session;
  const notice = session.isLoading || !state ? "Loading" : state.notice;
  return h("div.news", { role: "status" },
    notice && h("div.notice", {},
      `${notice}…`,
      state?.isWaiting && h("button", { onclick: () => session.act({ withdraw: null }) }, "Cancel")),
    state?.pause && h("div.notice", {}, state.pause),
    state?.canTakeOver && h("div.toast", {},
      "The match may be going on elsewhere. If it is not: ",
      h("button", { onclick: () => session.act({ takeOver: null }) }, "Host it here")),
    session.toasts.map(({ text, tone, focus }) =>
      focus ? h(`button.toast.${tone}`, { onclick: () => session.visit(focus) }, text) : h(`div.toast.${tone}`, {}, text)));
}

/** @type {(session: Session, state: PageState) => Child} */
const captions = (session, { truth, viewer }) =>
  truth && h("div.captions", {},
    h("h2", {}, `As ${session.map?.atlas.nations[viewer ?? -1]?.name} knew it`),
    h("h2", {}, "As it was"));

/** @type {(session: Session) => Child[]} */
export function hud(session) {
  const { state } = session;
  if (!state) return [banners(session)];
  return [
    banners(session),
    captions(session, state),
    topBar(session, state),
    session.focus && state.panel && sidePanel(session, state.panel, seatOffer(session, state)),
    side(session, state),
    (state.members.length > 1 || session.chat.length > 0) && state.stage !== "menu" && chat(session),
    bottomBar(session, state),
    state.event && !state.closing && eventPopup(session, state.event),
    session.isTableOpen && state.stage === "playing" && table(session, state),
    closingScreen(session, state),
  ];
}
