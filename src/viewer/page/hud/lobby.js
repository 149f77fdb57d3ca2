// The lobby, picking a nation, and chat.

import { field, form, h } from "../dom.js";
import { tableParts } from "./members.js";
import { openMenu } from "./menu.js";

/** @import {Child, VNode} from "../dom.js" */
/** @import {PageState} from "../generated.js" */
/** @import {Session} from "../session.js" */

/** @type {(session: Session, state: PageState) => Child} The offer of the nation whose panel is open. */
export function seatOffer(session, state) {
  const nation = session.focus?.nation;
  const isOwn = state.members.some((it) => it.isSelf && it.nation === nation);
  const isLooking = state.stage === "lobby" || (state.stage === "playing" && (!state.canCommand || state.closing));
  if (!isLooking || nation === undefined || isOwn) return null;
  const name = session.map?.atlas.nations[nation].name;
  const isLocked = state.needsPassword === nation;
  // A password only opens a seat from another computer.
  const isAlone = state.isHost && state.members.length === 1 && !state.isPublic;
  const label = isLocked || state.isWaiting ? "This seat's password" : "Optional: a password, to play it from elsewhere";
  return form("form.offer", ({ password = "" }) => session.act({ sit: { nation, password } }),
    isLocked && h("small.bad", {}, `${name} has an owner, and needs its password.`),
    !isLocked && state.isWaiting && h("small", {}, "If the seat has a password, that opens it without the host."),
    (isLocked || !isAlone) && field(label, "password", { type: "password", required: isLocked }),
    h("button.main", {}, `Play as ${name}`),
    h("button", { type: "button", onclick: () => session.act({ observe: nation }) }, `Watch what ${name} sees`));
}

/** @type {(session: Session, state: PageState) => VNode} */
export function lobby(session, state) {
  const { isHost, members, canCommand, hasRole, hasStarted, resumesOn } = state;
  const isReady = members.some((it) => it.isSelf && it.isReady);
  const onclick = () => session.act(isHost ? { start: null } : { ready: !isReady });
  const advice = canCommand
    ? "Once the match starts, you see only what is bright: your land, your armies, and what they touch. The rest is fog."
    : "Click a nation on the map to play it, or to watch it.";
  const when = hasStarted ? "The match is under way" : resumesOn && `A saved match, which goes on from ${resumesOn}`;
  const verb = isHost ? (resumesOn ? "Go on with the match" : "Start the match") : isReady ? "Not ready" : "Ready";
  return h("aside.card.side", { "aria-label": "Lobby" },
    h("header", {}, h("div", {}, h("h2", {}, hasRole ? "Ready?" : "Pick a nation"), when && h("small", {}, when))),
    h("div.scroll", {}, h("p", {}, advice), tableParts(session, state)),
    h("footer.stack", {},
      !hasStarted && h("button.main", { onclick, disabled: !hasRole }, verb),
      h("button", { onclick: () => openMenu(session) }, "Load, join or replay")));
}

/** @type {(session: Session) => VNode} A line that is refused stays in its box. */
export const chat = (session) =>
  h("aside.chat", { "aria-label": "Chat" },
    h("div.log", {}, session.chat.toReversed().map(({ speaker, text }) => h("div", {}, h("b", {}, `${speaker}: `), text))),
    form("form", async ({ text }, element) => {
      if (!text.trim() || (await session.act({ say: text }))) element.reset();
    }, field("Say something", "text")));
