// The menu: saving, and opening another match or a replay.

import { field, form, h } from "../dom.js";
import { server } from "../protocol.js";
import { ask, confirm } from "./dialogs.js";

/** @import {Child, VNode} from "../dom.js" */
/** @import {OpenRequest, SavedFile} from "../generated.js" */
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

/** @type {(title: string, ...body: (Child | Child[])[]) => VNode} */
const part = (title, ...body) => h("section", { "aria-label": title }, h("h3", {}, title), ...body);

/** @type {(session: Session, files: SavedFile[], close: () => void) => Child[]} */
function menu(session, files, close) {
  const { state, map } = session;
  /** @param {OpenRequest} request */
  const leaveFor = (request) => {
    close();
    if (!state || (state.stage !== "playing" && state.members.length < 2)) return session.open(request);
    const question = state.isHost ? KEPT : "You give up your seat.";
    return confirm(question, "Leave the match", () => session.open(request));
  };
  /** @param {string} name */
  const save = async (name) => {
    close();
    if (await session.act({ save: name })) session.toast(`Saved as ${name}`, "good");
  };
  /** @type {(fields: Record<string, string>) => unknown} */
  const saveAs = ({ name }) =>
    files.some((it) => it.sort === "save" && it.name.toLowerCase() === name.trim().toLowerCase())
      ? confirm(`There is a save called ${name}.`, "Replace it", () => save(name))
      : save(name);
  let isPublic = false;
  /** @type {(sort: SavedFile["sort"], verb: string, request: (name: string) => OpenRequest) => VNode} */
  const list = (sort, verb, request) => {
    const rows = files.filter((it) => it.sort === sort).map(({ name, written }) =>
      h("div.row.line", {},
        h("span.words", {},
          h("span.label", {}, name.startsWith("auto-") ? "Kept automatically" : name),
          h("span.value.faint", {}, new Date(written).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }))),
        h("button", { onclick: () => leaveFor(request(name)) }, verb)));
    return h("div.shelf", {}, rows.length ? rows : h("small", {}, "There are none yet."));
  };
  const nation = map?.atlas.nations[state?.viewer ?? -1]?.tag ?? "World";
  return [
    state?.canSave && part("Save",
      form("form.inline", saveAs,
        field("Name of the save", "name", { value: `${nation} ${state.date ?? ""}`.trim(), required: true }),
        h("button.main", {}, "Save"))),
    part("Host",
      h("div.inline", {},
        h("label", {}, h("input", { type: "checkbox", onchange: () => (isPublic = !isPublic) }), "Let other computers join"),
        h("button", { onclick: () => leaveFor({ host: { save: null, isPublic } }) }, "New match")),
      list("save", "Load", (name) => ({ host: { save: name, isPublic } }))),
    part("Join",
      form("form.inline", ({ address, name, password }) => leaveFor({ join: { address, name, password } }),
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
  const files = await server.savedMatches();
  ask("Fogline", (close) => menu(session, files, close));
}
