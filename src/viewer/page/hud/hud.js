// Everything that lies over the map.

import { h } from "../dom.js";
import { bottomBar, topBar } from "./bars.js";
import { chat, lobby, memberRow, seatOffer } from "./lobby.js";
import { openMenu } from "./menu.js";
import { eventPopup, sections, sidePanel } from "./panels.js";

/** @import {Child} from "../dom.js" */
/** @import {Picture} from "../protocol.js" */
/** @import {Session} from "../session.js" */

/** @type {(session: Session, picture: Picture) => Child} */
function side(session, picture) {
  const { stage, outline, members } = picture;
  if (stage === "lobby") return lobby(session, picture);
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
  const { picture } = session;
  const notice = session.isLoading || !picture ? "Loading" : picture.notice;
  const news = h("div.news", { role: "status" },
    notice && h("div.notice", {}, notice),
    picture?.canTakeOver && h("div.toast", {},
      "The match may be going on elsewhere. If it is not: ",
      h("button", { onclick: () => session.act({ takeOver: null }) }, "Host it here")),
    session.toasts.map(({ text, tone }) => h(`div.toast.${tone}`, {}, text)));
  if (!picture) return [news];
  return [
    news,
    topBar(session, picture),
    session.focus && picture.panel && sidePanel(session, picture.panel, seatOffer(session, picture)),
    side(session, picture),
    (picture.members.length > 1 || session.chat.length > 0) && chat(session),
    bottomBar(session, picture),
    picture.event && eventPopup(session, picture.event),
  ];
}
