// The bars along the top and the bottom of the screen.

import { h } from "../dom.js";
import { MODES } from "../map/palette.js";
import { openMenu } from "./menu.js";
import { flag, tipLines } from "./panels.js";
import { searchBox } from "./search.js";

/** @import {Child, VNode} from "../dom.js" */
/** @import {PageState} from "../generated.js" */
/** @import {Focus} from "../protocol.js" */
/** @import {Session} from "../session.js" */

/** In days a second. */
const SPEEDS = [1, 2, 5, 10, 30];

/** @type {(session: Session, direction: 1 | -1) => void} */
export function changeSpeed(session, direction) {
  const now = session.state?.daysPerSecond ?? 0;
  const speed = direction > 0 ? SPEEDS.find((it) => it > now) : SPEEDS.findLast((it) => it < now);
  if (speed) session.act({ speed });
}

/** @type {(session: Session, state: PageState) => VNode} */
function clock(session, { date, stage, isPaused, isHost, daysPerSecond, noPause }) {
  const isOn = stage === "playing" || stage === "replay";
  const pause = {
    "aria-label": isPaused ? "Resume" : "Pause",
    onclick: () => session.act({ pause: !isPaused }),
    tip: noPause && (() => [h("div.bad", {}, noPause)]),
  };
  const pips = SPEEDS.map((speed) =>
    h(speed <= daysPerSecond ? "button.pip.lit" : "button.pip", {
      "aria-label": `${speed} days a second`,
      disabled: !isHost,
      tip: () => [`${speed} days a second${isHost ? "" : "; the host sets the speed"}`],
      onclick: () => session.act({ speed }),
    }));
  return h("div.clock", {},
    isOn && h(noPause ? "button.icon.refused" : isPaused ? "button.icon.main" : "button.icon", pause, isPaused ? "▶" : "❚❚"),
    h("time", {}, date),
    isOn && h("div.pips", {}, pips));
}

/** @type {(session: Session, state: PageState) => VNode} */
export function topBar(session, state) {
  const [{ viewer, stage }, { isTableOpen }] = [state, session];
  const toggleTable = () => session.set({ isTableOpen: !isTableOpen });
  /** @type {(label: string, focus: Focus) => VNode} */
  const tab = (label, focus) => {
    const isOpen = JSON.stringify(session.focus) === JSON.stringify(focus);
    return h("button", { "aria-pressed": isOpen, onclick: () => session.select(isOpen ? undefined : focus) }, label);
  };
  const name = session.map?.atlas.nations[viewer ?? -1]?.name;
  const gauges = state.gauges.map(({ label, value, tone, tip }) =>
    h("div.gauge", { tip: () => tipLines(tip) }, h("small", {}, label), h(`b.${tone}`, {}, value)));
  return h("nav.top", {},
    viewer === null
      ? h("h1", {}, "Fogline")
      : h("button.link.realm", { onclick: () => session.visit({ nation: viewer }) }, flag(session, viewer), h("h1", {}, name)),
    h("div.gauges", {}, gauges),
    h("div.tabs", {},
      viewer !== null && tab("Decisions", { decisions: null }),
      stage === "playing" && tab("News", { news: null }),
      stage === "playing" && h("button", { "aria-pressed": isTableOpen, onclick: toggleTable }, "Players"),
      state.closing && h("button", { onclick: () => session.set({ dismissed: "" }) }, "Result")),
    clock(session, state),
    h("button.icon", { "aria-label": "Menu", onclick: () => openMenu(session) }, "☰"));
}

/** @type {(session: Session, state: PageState) => Child} */
function timeline(session, { span, viewer }) {
  if (!span) return null;
  const [min, value, max] = span;
  const nations = (session.map?.atlas.nations ?? []).map(({ name }, index) => ({ name, index }));
  const options = nations.sort((a, b) => a.name.localeCompare(b.name)).map(({ name, index }) =>
    h("option", { value: String(index) }, `As ${name} knew it`));
  /** @typedef {Event & {target: HTMLInputElement}} Change */
  const oninput = (/** @type {Change} */ { target }) => session.act({ seek: target.valueAsNumber });
  const onchange = (/** @type {Change} */ { target }) => session.act({ watch: target.value ? Number(target.value) : null });
  return h("div.card.timeline", {},
    h("input", { type: "range", "aria-label": "Time", min, max, value, oninput }),
    h("select", { "aria-label": "Whose knowledge", value: String(viewer ?? ""), onchange },
      h("option", { value: "" }, "As it was"), options));
}

/** @type {(session: Session, state: PageState) => VNode} */
export function bottomBar(session, state) {
  const modes = MODES.map((mode) => {
    const onclick = () => session.set({ mode });
    return h("button", { "aria-pressed": mode === session.mode, onclick }, mode[0].toUpperCase() + mode.slice(1));
  });
  const legend = [["seen", "In sight"], ["remembered", "Remembered"], ["unknown", "Never seen"]].map(([sort, text]) =>
    h("span", {}, h(`i.flag.${sort}`, {}), text));
  const { link } = state;
  return h("nav.bottom", {},
    timeline(session, state),
    h("div.card.modes", {},
      searchBox(session),
      modes,
      state.viewer !== null && h("div.legend", {}, legend),
      link && h("small", { "aria-label": "Connection" }, `${link[0]} ms · ${(link[1] / 1000).toFixed(1)} kB/s`)));
}
