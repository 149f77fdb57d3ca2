// The menu: saving, and opening another match or a replay.

import { field, form, h } from "../dom.js";
import { server } from "../protocol.js";
import { ask, confirm } from "./dialogs.js";

/** @import {Child, Shape} from "../dom.js" */
/** @import {Stored} from "../protocol.js" */
/** @import {Session} from "../session.js" */

const KEPT = "This match ends for everyone in it. The last 16 that have started are kept automatically.";
const CONTROLS = [
  ["Drag, or the arrow keys", "Pan"],
  ["Wheel, or + and −", "Zoom"],
  ["Click", "Choose a province or an army"],
  ["Right-click", "March there, or open the nation"],
  ["Space; comma and full stop", "Pause; change speed"],
  ["1 to 4", "Map modes"],
];

/** @type {(title: string, ...body: (Child | Child[])[]) => Shape} */
const part = (title, ...body) => h("section", { "aria-label": title }, h("h3", {}, title), ...body);

/** @type {(session: Session, shelf: Stored[], close: () => void) => Child[]} */
function menu(session, shelf, close) {
  const { picture, chart } = session;
  /** @param {object} wish */
  const leaveFor = (wish) => {
    close();
    if (!picture || (picture.stage !== "playing" && picture.members.length < 2)) return session.wish(wish);
    const question = picture.isHost ? KEPT : "You give up your seat.";
    return confirm(question, "Leave the match", () => session.wish(wish));
  };
  /** @param {string} name */
  const save = async (name) => {
    close();
    if (await session.act({ save: name })) session.toast(`Saved as ${name}`, "good");
  };
  /** @type {(fields: Record<string, string>) => unknown} */
  const saveAs = ({ name }) =>
    shelf.some((it) => it.sort === "save" && it.name.toLowerCase() === name.trim().toLowerCase())
      ? confirm(`There is a save called ${name}.`, "Replace it", () => save(name))
      : save(name);
  let isPublic = false;
  /** @type {(sort: Stored["sort"], verb: string, wish: (name: string) => object) => Shape} */
  const list = (sort, verb, wish) => {
    const rows = shelf.filter((it) => it.sort === sort).map(({ name, written }) =>
      h("div.row.line", {},
        h("span.words", {},
          h("span.label", {}, name.startsWith("auto-") ? "Kept automatically" : name),
          h("span.value.faint", {}, new Date(written).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }))),
        h("button", { onclick: () => leaveFor(wish(name)) }, verb)));
    return h("div.shelf", {}, rows.length ? rows : h("small", {}, "There are none yet."));
  };
  const nation = chart?.atlas.nations[picture?.viewer ?? -1]?.tag ?? "World";
  return [
    picture?.canSave && part("Save",
      form("form.inline", saveAs,
        field("Name of the save", "name", { value: `${nation} ${picture.date ?? ""}`.trim(), required: true }),
        h("button.main", {}, "Save"))),
    part("Host",
      h("div.inline", {},
        h("label", {}, h("input", { type: "checkbox", onchange: () => (isPublic = !isPublic) }), "Let other computers join"),
        h("button", { onclick: () => leaveFor({ host: { save: null, isPublic } }) }, "New match")),
      list("save", "Load", (name) => ({ host: { save: name, isPublic } }))),
    part("Join",
      form("form.inline", (join) => leaveFor({ join }),
        field("Address or invitation", "address", { required: true }),
        field("Your name", "name"),
        field("Any password", "password", { type: "password" }),
        h("button", {}, "Join"))),
    part("Replays", list("replay", "Watch", (replay) => ({ replay }))),
    part("Controls", CONTROLS.map(([keys, effect]) =>
      h("div.line", {}, h("span.label", {}, keys), h("span.value.faint", {}, effect)))),
  ];
}

/** @param {Session} session */
export async function openMenu(session) {
  const shelf = await server.shelf();
  ask("Fogline", (close) => menu(session, shelf, close));
}
