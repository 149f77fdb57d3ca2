// The pointer and the keyboard, on the map.

import { byId } from "./dom.js";
import { changeSpeed } from "./hud/bars.js";
import { MODES } from "./map/palette.js";

/** @import {Point} from "./protocol.js" */
/** @import {Session} from "./session.js" */

/** A press that moves no further than this many pixels is a click. */
const CLICK_SLACK = 5;
const KEY_STRIDE = 120;

/** @type {(session: Session, point: Point) => void} */
function choose(session, point) {
  const [stack, province] = [session.map?.armies.at(point) ?? [], session.map?.provinceAt(point)];
  const owner = session.map?.lands[province ?? -1]?.owner ?? null;
  if (stack.length > 0) {
    // The first click picks the whole stack, and each further one a single army of it.
    const ids = stack.map(({ id }) => id);
    const place = ids.indexOf(session.focus?.army ?? -1);
    const isOwn = stack[0].owner === session.state?.viewer;
    session.select({ army: ids[(place + 1) % ids.length] }, place < 0 && isOwn ? ids.slice(1) : []);
  } else if (session.state?.stage === "lobby" && owner !== null) session.select({ nation: owner });
  else session.select(province === undefined ? undefined : { province });
}

/** Marches the selected army to a point. With no army selected, opens the panel of the province's owner.
 * @type {(session: Session, point: Point, isQueued: boolean) => void} */
function command(session, point, isQueued) {
  const [army, to] = [session.focus?.army, session.map?.provinceAt(point)];
  const owner = session.map?.lands[to ?? -1]?.owner ?? null;
  if (army !== undefined && to !== undefined) {
    for (const each of [army, ...session.escorts]) session.act({ order: { move: { army: each, to, isQueued } } });
  } else if (owner !== null) session.select({ nation: owner });
}

/**
 * @param {Session} session
 * @param {HTMLElement} map
 * @param {boolean} isMain Only the main map can be pointed at. Any can be moved.
 */
function watchPointer(session, map, isMain) {
  /** @type {{x: number, y: number, travel: number} | undefined} */
  let press;
  map.onpointerdown = (event) => {
    if (event.button === 2) return;
    press = { x: event.x, y: event.y, travel: 0 };
    map.setPointerCapture(event.pointerId);
  };
  map.onpointermove = ({ x, y, shiftKey }) => {
    const before = session.hovered;
    Object.assign(session, { pointer: isMain ? [x, y] : undefined, isQueuing: shiftKey });
    if (press) {
      session.map?.camera.pan(press.x - x, press.y - y);
      press = { x, y, travel: press.travel + Math.hypot(press.x - x, press.y - y) };
    } else if (session.hovered !== before) session.refresh();
  };
  map.onpointerup = ({ x, y, shiftKey }) => {
    const isClick = isMain && press && press.travel < CLICK_SLACK;
    // Firefox keeps Shift and a right-click for its own menu, so Shift and a click add to a route too.
    if (isClick && shiftKey && session.focus?.army !== undefined) command(session, [x, y], true);
    else if (isClick) choose(session, [x, y]);
    press = undefined;
  };
  map.onpointercancel = () => (press = undefined);
  map.onpointerleave = () => (session.pointer = undefined);
  map.oncontextmenu = (event) => {
    event.preventDefault();
    press = undefined;
    if (isMain) command(session, [event.x, event.y], event.shiftKey);
  };
  map.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : 35);
    session.map?.camera.zoomBy(2 ** (-pixels / 300), [event.x - map.offsetLeft, event.y]);
  }, { passive: false });
}

/** @type {(session: Session) => Record<string, () => unknown>} */
const keys = (session) => ({
  " ": () => session.act({ pause: !session.state?.isPaused }),
  ",": () => changeSpeed(session, -1),
  ".": () => changeSpeed(session, 1),
  "+": () => session.map?.camera.zoomBy(1.5),
  "=": () => session.map?.camera.zoomBy(1.5),
  "-": () => session.map?.camera.zoomBy(1 / 1.5),
  ArrowLeft: () => session.map?.camera.pan(-KEY_STRIDE, 0),
  ArrowRight: () => session.map?.camera.pan(KEY_STRIDE, 0),
  ArrowUp: () => session.map?.camera.pan(0, -KEY_STRIDE),
  ArrowDown: () => session.map?.camera.pan(0, KEY_STRIDE),
  Escape: () => (session.isTableOpen ? session.set({ isTableOpen: false }) : session.select()),
  ...Object.fromEntries(MODES.map((mode, place) => [place + 1, () => (session.mode = mode)])),
});

/** @param {Session} session */
export function watchInput(session) {
  watchPointer(session, byId("map"), true);
  watchPointer(session, byId("truth"), false);
  const actions = keys(session);
  onkeyup = (event) => (session.isQueuing = event.shiftKey);
  onkeydown = (event) => {
    session.isQueuing = event.shiftKey;
    // A slider has a use for the arrow keys, and a button for the space bar.
    const users = event.key === " " ? "input:not([type=range]), button" : "input";
    const isTaken = document.activeElement?.matches(`${users}, select, dialog *`);
    if (isTaken || event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  };
  // A button that was clicked gives the space bar back to the clock.
  byId("hud").onpointerup = ({ target }) => target instanceof Element && target.closest("button")?.blur();
  byId("hud").onchange = ({ target }) => target instanceof HTMLSelectElement && target.blur();
}
