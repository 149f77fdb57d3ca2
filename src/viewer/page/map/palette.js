// What each province looks like in each mode, as the four words that the shader reads.

import { mix, ramp } from "../colours.js";

/** @import {Atlas, ProvinceState} from "../generated.js" */
/** @import {Colour} from "../protocol.js" */
/** @typedef {"political" | "terrain" | "development" | "knowledge"} Mode */

/** @type {Mode[]} */
export const MODES = ["political", "terrain", "development", "knowledge"];

/** @type {Record<string, Colour>} */
const PAINT = {
  sea: [44, 88, 128],
  wild: [190, 180, 152],
  waste: [150, 150, 146],
  parchment: [196, 180, 146],
  seen: [250, 222, 138],
  fresh: [120, 178, 206],
  stale: [92, 98, 150],
  unknown: [96, 100, 116],
};

/** @type {Colour[]} */
const WEALTH = [[112, 52, 70], [204, 110, 70], [236, 206, 110], [110, 184, 110], [40, 150, 140]];
const RICHEST = 30;
const TICKS_TO_GO_STALE = 3650;

/** @type {[RegExp, Colour, number][]} Any scenario's terrains, by name: a colour, and how rough it is. */
const TERRAINS = [
  [/glacier|ice|arctic/, [232, 238, 242], 0.3],
  [/mountain|cave/, [140, 122, 110], 1],
  [/highland/, [164, 138, 98], 0.7],
  [/hill/, [150, 156, 96], 0.55],
  [/desert/, [226, 200, 140], 0.25],
  [/tundra/, [168, 180, 166], 0.25],
  [/marsh|swamp/, [86, 134, 120], 0.2],
  [/jungle/, [52, 118, 66], 0.4],
  [/forest|wood/, [72, 122, 78], 0.4],
  [/steppe|savann|dry/, [192, 184, 112], 0.2],
  [/./, [138, 176, 104], 0.15],
];

/** @type {(colour: Colour, top: number) => number} */
const pack = ([red, green, blue], top) => (red | (green << 8) | (blue << 16) | (top << 24)) >>> 0;

/**
 * @param {Atlas} atlas
 * @param {ProvinceState[]} lands
 * @param {{mode: Mode, tick: number, chosen: number | undefined}} look `chosen` is a nation.
 * @returns {Uint32Array} Rows of 256 texels. The one after the last province is for pixels of none.
 */
export function palette(atlas, lands, { mode, tick, chosen }) {
  const words = new Uint32Array(((lands.length >> 8) + 1) * 256 * 4);
  const terrains = atlas.terrains.map((name) => TERRAINS.find(([names]) => names.test(name)) ?? TERRAINS[10]);
  const realms = atlas.nations.map((nation) => mix(nation.colour, PAINT.parchment, 0.36));
  for (const land of lands) {
    const { kind, terrain } = atlas.provinces[land.province];
    const [, ground, roughness] = terrains[terrain];
    let fill = kind === "sea" ? PAINT.sea : kind === "impassable" ? mix(PAINT.waste, ground, 0.4) : undefined;
    if (mode === "knowledge" && kind !== "sea") {
      const age = (tick - (land.remembered ?? 0)) / TICKS_TO_GO_STALE;
      fill = land.isSeen ? PAINT.seen : land.remembered === null ? PAINT.unknown : ramp([PAINT.fresh, PAINT.stale], age);
    }
    if (mode === "terrain") fill ??= ground;
    if (mode === "development") fill ??= ramp(WEALTH, Math.sqrt(land.development / RICHEST));
    fill ??= land.owner === null ? mix(PAINT.wild, ground, 0.3) : realms[land.owner];
    const occupier = mode === "political" && land.controller !== land.owner ? land.controller : null;
    const knowledge = land.isSeen ? 2 : land.remembered === null ? 0 : 1;
    const at = land.province * 4;
    words[at] = pack(fill, kind === "sea" ? 0 : roughness * 255);
    words[at + 1] = occupier === null ? 0 : pack(realms[occupier], 255);
    words[at + 2] = kind === "sea" ? 0 : (land.owner ?? -1) + 2;
    words[at + 3] = knowledge | (land.owner === chosen ? 4 : 0);
  }
  words[lands.length * 4] = pack(PAINT.sea, 0);
  return words;
}
