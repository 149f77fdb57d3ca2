// Names on the map: of nations from afar, and of provinces close up.

import { isClear } from "./boxes.js";

/** @import {Atlas, ProvinceState} from "../generated.js" */
/** @import {Point} from "../protocol.js" */
/** @import {Box} from "./boxes.js" */
/** @import {Camera} from "./camera.js" */
/** @typedef {{owner: number, centre: Point, angle: number, length: number, area: number, isSeen: boolean}} Realm */

const SERIF = 'Georgia, "DejaVu Serif", serif';
/** A capital letter with its spacing, as a share of the font's size. */
const LETTER_WIDTH = 0.86;
/** A province is named once it is this many pixels across. */
const NAMED_FROM = 62;

/**
 * Each stretch of land that one nation owns, with the direction in which it is longest.
 * @type {(atlas: Atlas, lands: ProvinceState[], camera: Camera) => Realm[]}
 */
export function findRealms(atlas, lands, camera) {
  const isTaken = new Uint8Array(lands.length);
  const realms = [];
  for (const { province: first, owner } of lands) {
    const origin = atlas.provinces[first].centre;
    if (owner === null || isTaken[first] || !origin) continue;
    isTaken[first] = 1;
    let [area, seen, sumX, sumY, xx, yy, xy] = [0, 0, 0, 0, 0, 0, 0];
    const members = [first];
    for (const member of members) {
      const { centre, pixels, neighbours } = atlas.provinces[member];
      const x = camera.across((centre ?? origin)[0] - origin[0]);
      const y = (centre ?? origin)[1] - origin[1];
      area += pixels;
      seen += lands[member].isSeen ? pixels : 0;
      sumX += x * pixels;
      sumY += y * pixels;
      // A province spreads round its centre much as a square does.
      xx += (x * x + pixels / 12) * pixels;
      yy += (y * y + pixels / 12) * pixels;
      xy += x * y * pixels;
      for (const next of neighbours) {
        if (lands[next].owner !== owner || isTaken[next]) continue;
        isTaken[next] = 1;
        members.push(next);
      }
    }
    const [x, y] = [sumX / area, sumY / area];
    const [wide, tall, skew] = [xx / area - x * x, yy / area - y * y, xy / area - x * y];
    const stretch = Math.hypot(wide - tall, 2 * skew);
    const angle = stretch > 0.3 * (wide + tall) ? Math.atan2(2 * skew, wide - tall) / 2 : 0;
    const length = Math.sqrt(5 * (wide + tall + (angle ? stretch : 0)));
    /** @type {Point} */
    const centre = [origin[0] + x, origin[1] + y];
    realms.push({ owner, centre, angle, length, area, isSeen: seen > area * 0.7 });
  }
  return realms;
}

/** @type {(ctx: CanvasRenderingContext2D, camera: Camera, realms: Realm[]) => void} */
export function drawRealms(ctx, camera, realms) {
  Object.assign(ctx, { textAlign: "center", textBaseline: "middle", font: `600 20px ${SERIF}`, letterSpacing: "2px" });
  for (const realm of realms) {
    const name = camera.atlas.nations[realm.owner].name.toUpperCase();
    const fitted = Math.min((realm.length * 0.85) / (name.length * LETTER_WIDTH), (realm.area / realm.length) * 0.6);
    const size = fitted * camera.at.zoom;
    if (size < 7) continue;
    const place = camera.toScreen(realm.centre);
    if (size > 150 || !camera.shows(place, realm.length * camera.at.zoom)) continue;
    ctx.save();
    ctx.translate(...place);
    ctx.rotate(realm.angle);
    ctx.scale(Math.min(size, 48) / 20, Math.min(size, 48) / 20);
    ctx.globalAlpha = Math.min(Math.max((90 - size) / 70, 0.4), 0.85);
    ctx.fillStyle = realm.isSeen ? "#15171f" : "#c9d0df";
    // The name of a fogged nation is outlined, since it may lie partly on bright land.
    if (!realm.isSeen) Object.assign(ctx, { strokeStyle: "#15171fb0", lineWidth: 2.5 }).strokeText(name, 0, 0);
    ctx.fillText(name, 0, 0);
    ctx.restore();
  }
}

/** @type {(ctx: CanvasRenderingContext2D, camera: Camera, lands: ProvinceState[]) => Box[]} Returns where the names are. */
export function drawProvinces(ctx, camera, lands) {
  /** @type {Box[]} */
  const boxes = [];
  Object.assign(ctx, { font: "11px system-ui, sans-serif", letterSpacing: "0px" });
  const least = (NAMED_FROM / camera.at.zoom) ** 2;
  for (const land of lands) {
    const { name, centre, pixels, kind } = camera.atlas.provinces[land.province];
    const isKnown = land.isSeen || land.remembered !== null;
    const isNamed = pixels > least && camera.at.zoom > (isKnown ? 3 : 9) && kind === "land";
    if (!centre || !(isNamed || (land.isCapital && camera.at.zoom > 2))) continue;
    const [x, y] = camera.toScreen(centre);
    if (!camera.shows([x, y], 80)) continue;
    const text = `${land.isCapital ? "★" : ""}${isNamed ? (land.name ?? name) : ""}`;
    const width = Math.min(ctx.measureText(text).width, Math.sqrt(pixels) * camera.at.zoom * 1.5);
    const box = { left: x - width / 2, top: y + 8, width, height: 12 };
    if (!land.isCapital && !isClear(box, boxes)) continue;
    if (isNamed) boxes.push(box);
    ctx.fillStyle = isKnown ? "#15171fd0" : "#9aa3b890";
    ctx.fillText(text, x, y + 14, width);
  }
  return boxes;
}
