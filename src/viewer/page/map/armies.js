// Armies on the map: gliding them, stacking those that are together, and drawing their routes.

import { css } from "../colours.js";

/** @import {ArmyMarker, PageState} from "../generated.js" */
/** @import {Point} from "../protocol.js" */
/** @import {Camera} from "./camera.js" */
/** @typedef {{armies: ArmyMarker[], place: Point, text: string, box: number[] | null}} Stack */

/** The share of the distance to its target that a marker has left after a second. */
const LAG = 0.004;
/** Below this zoom, a foreign army is drawn as a dot. */
const LABELLED_FROM = 1.6;
const HEIGHT = 17;

/** @type {(men: number) => string} */
const thousands = (men) => (men / 1000).toFixed(men < 9950 ? 1 : 0).replace(".0", "");

export class Armies {
  /** @param {Camera} camera */
  constructor(camera) {
    this.camera = camera;
    /** @type {Stack[]} */
    this.stacks = [];
    /** @type {Map<number, Stack>} */
    this.stackOf = new Map();
  }

  /** @type {(province: number) => Point} */
  centre(province) {
    return this.camera.atlas.provinces[province].centre ?? [0, 0];
  }

  /** @param {PageState} state */
  update({ armies, renamed, viewer }) {
    const formerly = new Map(renamed.map(([old, named]) => [named, old]));
    /** @type {Map<string, ArmyMarker[]>} */
    const groups = new Map();
    for (const army of armies) {
      const key = `${army.owner} ${army.province} ${army.isSeen} ${army.leg} ${army.leg && army.route[0]}`;
      if (!groups.get(key)?.push(army)) groups.set(key, [army]);
    }
    this.stacks = [...groups.values()].map((group) => {
      const [low, high] = [0, 1].map((end) => thousands(group.reduce((sum, army) => sum + army.men[end], 0)));
      const { id, province } = group[0];
      const before = this.stackOf.get(id) ?? this.stackOf.get(formerly.get(id) ?? id);
      /** @type {Point} */
      const place = [...(before?.place ?? this.centre(province))];
      const isGuess = group[0].men[0] !== group[0].men[1];
      const text = low !== high ? `${low}–${high}k` : `${isGuess ? "~" : ""}${low}k`;
      return { armies: group, place, text, box: before?.box ?? null };
    });
    this.stacks.sort((a, b) => Number(a.armies[0].owner === viewer) - Number(b.armies[0].owner === viewer));
    this.stackOf = new Map(this.stacks.flatMap((stack) => stack.armies.map((army) => [army.id, stack])));
  }

  /**
   * Moves the markers towards their targets, and returns whether any has moved on the screen.
   * @param {number} tick With a fraction.
   * @param {number} seconds Since the last call.
   */
  glide(tick, seconds) {
    const [share, { camera }] = [1 - LAG ** seconds, this];
    let furthest = 0;
    for (const { armies, place } of this.stacks) {
      const { province, route, leg } = armies[0];
      const from = this.centre(province);
      const to = leg ? this.centre(route[0]) : from;
      const done = leg ? Math.min(Math.max((tick - leg[0]) / Math.max(leg[1] - leg[0], 1), 0), 1) : 0;
      const dx = camera.across(from[0] + camera.across(to[0] - from[0]) * done - place[0]);
      const dy = from[1] + (to[1] - from[1]) * done - place[1];
      place[0] += dx * share;
      place[1] += dy * share;
      furthest = Math.max(furthest, Math.abs(dx) + Math.abs(dy));
    }
    return furthest * camera.at.zoom > 0.1;
  }

  /** @type {(point: Point) => ArmyMarker[]} The stack whose marker is at a point of the screen. */
  at([x, y]) {
    /** @type {(stack: Stack) => boolean} */
    const isHit = ({ box }) => box !== null && x >= box[0] && x <= box[0] + box[2] && y >= box[1] && y <= box[1] + HEIGHT;
    return this.stacks.findLast(isHit)?.armies ?? [];
  }

  /** @type {(ctx: CanvasRenderingContext2D, state: PageState, chosen?: number) => void} */
  draw(ctx, { viewer, route: preview }, chosen) {
    const { camera } = this;
    for (const { armies, place } of this.stacks) {
      const army = armies.find(({ id }) => id === chosen) ?? armies[0];
      if (army.route.length === 0 || (army.id !== chosen && army.owner !== viewer)) continue;
      this.drawRoute(ctx, [place, ...army.route.map((it) => this.centre(it))], army.id === chosen ? "#ffdf80" : "#ffffff90", []);
    }
    if (preview?.provinces.length) this.drawRoute(ctx, preview.provinces.map((it) => this.centre(it)), "#fff", [7, 6]);
    Object.assign(ctx, { font: "600 11px system-ui, sans-serif", textAlign: "left", textBaseline: "middle" });
    /** @type {Map<number, number>} */
    const crowds = new Map();
    for (const stack of this.stacks) {
      const { owner, province, leg } = stack.armies[0];
      const [x, y] = camera.toScreen(stack.place);
      stack.box = null;
      if (!camera.shows([x, y], 60)) continue;
      const row = leg ? 0 : (crowds.get(province) ?? 0);
      if (!leg) crowds.set(province, row + 1);
      const colour = css(camera.atlas.nations[owner].colour);
      const isChosen = stack === this.stackOf.get(chosen ?? -1);
      ctx.globalAlpha = stack.armies[0].isSeen ? 1 : 0.6;
      if (camera.at.zoom < LABELLED_FROM && owner !== viewer && !isChosen) drawDot(ctx, [x + row * 4, y], colour);
      else stack.box = drawPlate(ctx, [x, y - row * (HEIGHT + 2)], stack, { colour, isChosen, isOwn: owner === viewer });
    }
    ctx.globalAlpha = 1;
  }

  /** @type {(ctx: CanvasRenderingContext2D, points: Point[], colour: string, dashes: number[]) => void} */
  drawRoute(ctx, points, colour, dashes) {
    const { camera } = this;
    let [x, y] = camera.toScreen(points[0]);
    let angle = 0;
    ctx.save();
    Object.assign(ctx, { lineJoin: "round", lineCap: "round" });
    ctx.beginPath();
    points.forEach((point, place) => {
      const last = points[place - 1] ?? point;
      const [dx, dy] = [camera.across(point[0] - last[0]), point[1] - last[1]];
      angle = Math.atan2(dy, dx);
      ctx.lineTo((x += dx * camera.at.zoom), (y += dy * camera.at.zoom));
    });
    for (const turn of [-0.5, 0.5]) {
      ctx.moveTo(x, y);
      ctx.lineTo(x - 11 * Math.cos(angle + turn), y - 11 * Math.sin(angle + turn));
    }
    Object.assign(ctx, { strokeStyle: "#0b0e1690", lineWidth: 5 }).stroke();
    ctx.setLineDash(dashes);
    Object.assign(ctx, { strokeStyle: colour, lineWidth: 2.5 }).stroke();
    ctx.restore();
  }
}

/** @type {(ctx: CanvasRenderingContext2D, place: Point, colour: string) => void} */
function drawDot(ctx, [x, y], colour) {
  Object.assign(ctx, { fillStyle: "#0b0e16" }).fillRect(x - 3, y - 3, 6, 6);
  Object.assign(ctx, { fillStyle: colour }).fillRect(x - 2, y - 2, 4, 4);
}

/**
 * @param {CanvasRenderingContext2D} ctx
 * @param {Point} place
 * @param {Stack} stack
 * @param {{colour: string, isChosen: boolean, isOwn: boolean}} style
 * @returns {number[]} Its left, top and width.
 */
function drawPlate(ctx, [x, y], { armies, text }, { colour, isChosen, isOwn }) {
  const { isSeen, isFighting, isBesieging, morale } = armies[0];
  const label = `${text}${isFighting ? " ⚔" : isBesieging ? " ♜" : isSeen ? "" : " ?"}`;
  const width = Math.ceil(ctx.measureText(label).width) + 20;
  const [left, top] = [x - width / 2, y - HEIGHT / 2 - 3];
  ctx.beginPath();
  ctx.roundRect(left, top, width, HEIGHT, 3);
  Object.assign(ctx, { fillStyle: isFighting ? "#6e1d1d" : "#121826" }).fill();
  const edge = isChosen ? "#ffdf80" : isOwn ? "#e9edf5" : isSeen ? "#05070c" : "#c6ccda";
  ctx.setLineDash(isSeen ? [] : [3, 2]);
  Object.assign(ctx, { strokeStyle: edge, lineWidth: isChosen ? 2.5 : 1 }).stroke();
  Object.assign(ctx, { fillStyle: colour }).fillRect(left + 2, top + 2, 10, HEIGHT - 4);
  Object.assign(ctx, { fillStyle: "#f3f5fa" }).fillText(label, left + 15, top + HEIGHT / 2 + 0.5);
  if (morale !== null && morale < 100) {
    Object.assign(ctx, { fillStyle: "#7fd68a" }).fillRect(left + 14, top + HEIGHT - 3, ((width - 17) * morale) / 100, 2);
  }
  return [left, top, width];
}
