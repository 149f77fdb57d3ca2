// Everything that lies over the map.

import { h } from "../dom.js";
import { bottomBar, topBar } from "./bars.js";
import { chat, lobby, memberRow, seatOffer } from "./lobby.js";
import { openMenu } from "./menu.js";
import { eventPopup, sections, sidePanel } from "./panels.js";

/** @import {Child} from "../dom.js" */
/** @import {PageState} from "../generated.js" */
/** @import {Session} from "../session.js" */

/** @type {(session: Session, state: PageState) => Child} */
function side(session, state) {
  const { stage, outline, members } = state;
  if (stage === "lobby") return lobby(session, state);
  if (stage === "menu") {
    const open = h("button.main", { onclick: () => openMenu(session) }, "Host, load, join or replay");
    return h("aside.card.side", {}, h("header", {}, h("h2", {}, "No match is open")), h("div.scroll.stack", {}, open));
  }
  const players = members.length > 1 && h("section", {}, h("h3", {}, "Players"), members.map((it) => memberRow(session, it)));
  const parts = outline ? sections(session, outline) : [];
  return (players || parts.length > 0) && h("aside.card.side", { "aria-label": "Outline" }, h("div.scroll", {}, players, parts));
}

/** @type {(session: Session) => Child[]} */
export function hud(session) {
  const { state } = session;
  const notice = session.isLoading || !state ? "Loading" : state.notice;
  const news = h("div.news", { role: "status" },
    notice && h("div.notice", {}, notice),
    state?.canTakeOver && h("div.toast", {},
      "The match may be going on elsewhere. If it is not: ",
      h("button", { onclick: () => session.act({ takeOver: null }) }, "Host it here")),
    session.toasts.map(({ text, tone }) => h(`div.toast.${tone}`, {}, text)));
  if (!state) return [news];
  return [
    news,
    topBar(session, state),
    session.focus && state.panel && sidePanel(session, state.panel, seatOffer(session, state)),
    side(session, state),
    (state.members.length > 1 || session.chat.length > 0) && chat(session),
    bottomBar(session, state),
    state.event && eventPopup(session, state.event),
  ];
}
