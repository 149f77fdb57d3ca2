// Armies on the map: gliding them, stacking those that are together, and drawing their routes.

import { css } from "../colours.js";
import { isClear } from "./boxes.js";

/** @import {ArmyMarker, PageState} from "../generated.js" */
/** @import {Point} from "../protocol.js" */
/** @import {Box} from "./boxes.js" */
/** @import {Camera} from "./camera.js" */
/** @typedef {{armies: ArmyMarker[], place: Point, text: string, box: Box | null}} Stack */

/** The share of the distance to its target that a marker has left after a second. */
const LAG = 0.004;
/** Below this zoom, a foreign army is drawn as a dot. */
const LABELLED_FROM = 1.6;
const HEIGHT = 17;
/** Where a marker may lie, in order of preference, in its own widths and heights from its army. */
const OFFSETS = [[0, 0], [0, -1], [0.6, 0], [-0.6, 0], [0, -2], [1, -1], [-1, -1], [0, 2], [1, 1], [-1, 1], [0, -3], [0, 3]];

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
      const { isSeen, isFighting, isBesieging } = group[0];
      const men = low !== high ? `${low}–${high}k` : `${isGuess ? "~" : ""}${low}k`;
      const text = `${men}${isFighting ? " ⚔" : isBesieging ? " ♜" : isSeen ? "" : " ?"}`;
      return { armies: group, place, text, box: before?.box ?? null };
    });
    // The player's own come first, and so get the best places.
    this.stacks.sort((a, b) => Number(b.armies[0].owner === viewer) - Number(a.armies[0].owner === viewer));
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
    return this.stacks.find(({ box }) => box && !isClear({ left: x, top: y, width: 1, height: 1 }, [box]))?.armies ?? [];
  }

  /** @type {(ctx: CanvasRenderingContext2D, state: PageState, names: Box[], chosen?: number) => void} */
  draw(ctx, { viewer, route: preview }, names, chosen) {
    const { camera } = this;
    for (const { armies, place } of this.stacks) {
      const army = armies.find(({ id }) => id === chosen) ?? armies[0];
      if (army.route.length === 0 || (army.id !== chosen && army.owner !== viewer)) continue;
      this.drawRoute(ctx, [place, ...army.route.map((it) => this.centre(it))], army.id === chosen ? "#ffdf80" : "#ffffff90", []);
    }
    if (preview?.provinces.length) this.drawRoute(ctx, preview.provinces.map((it) => this.centre(it)), "#fff", [7, 6]);
    Object.assign(ctx, { font: "600 11px system-ui, sans-serif", textAlign: "left", textBaseline: "middle" });
    const taken = [...names];
    /** @type {Map<number, number>} How many dots each province has. */
    const dots = new Map();
    for (const stack of this.stacks) {
      const { owner, province, isSeen } = stack.armies[0];
      const [x, y] = camera.toScreen(stack.place);
      stack.box = null;
      if (!camera.shows([x, y], 60)) continue;
      const colour = css(camera.atlas.nations[owner].colour);
      const isChosen = stack === this.stackOf.get(chosen ?? -1);
      const isNeeded = owner === viewer || isChosen;
      ctx.globalAlpha = isSeen ? 1 : 0.6;
      if (isNeeded || camera.at.zoom >= LABELLED_FROM) {
        const width = Math.ceil(ctx.measureText(stack.text).width) + 20;
        /** @type {(offset: number[]) => Box} */
        const boxAt = ([across, down]) =>
          ({ left: x + across * (width + 2) - width / 2, top: y + down * (HEIGHT + 2) - HEIGHT / 2 - 3, width, height: HEIGHT });
        const offset = OFFSETS.find((it) => isClear(boxAt(it), taken)) ?? (isNeeded ? OFFSETS[0] : undefined);
        stack.box = offset ? boxAt(offset) : null;
      }
      if (stack.box) {
        taken.push(stack.box);
        drawPlate(ctx, [x, y], stack.box, stack, { colour, isChosen, isOwn: owner === viewer });
      } else {
        drawDot(ctx, [x + (dots.get(province) ?? 0) * 4, y], colour);
        dots.set(province, (dots.get(province) ?? 0) + 1);
      }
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
 * @param {Point} place Where the army is. A marker that has had to make room points there.
 * @param {Box} box
 * @param {Stack} stack
 * @param {{colour: string, isChosen: boolean, isOwn: boolean}} style
 */
function drawPlate(ctx, place, { left, top, width }, { armies, text }, { colour, isChosen, isOwn }) {
  const { isSeen, isFighting, morale } = armies[0];
  ctx.beginPath();
  ctx.moveTo(...place);
  ctx.lineTo(left + width / 2, top + HEIGHT / 2);
  ctx.setLineDash([]);
  // The line goes beneath the markers that are already there.
  Object.assign(ctx, { strokeStyle: "#0b0e16", lineWidth: 1, globalCompositeOperation: "destination-over" }).stroke();
  ctx.globalCompositeOperation = "source-over";
  ctx.beginPath();
  ctx.roundRect(left, top, width, HEIGHT, 3);
  Object.assign(ctx, { fillStyle: isFighting ? "#6e1d1d" : "#121826" }).fill();
  const edge = isChosen ? "#ffdf80" : isOwn ? "#e9edf5" : isSeen ? "#05070c" : "#c6ccda";
  ctx.setLineDash(isSeen ? [] : [3, 2]);
  Object.assign(ctx, { strokeStyle: edge, lineWidth: isChosen ? 2.5 : 1 }).stroke();
  Object.assign(ctx, { fillStyle: colour }).fillRect(left + 2, top + 2, 10, HEIGHT - 4);
  Object.assign(ctx, { fillStyle: "#f3f5fa" }).fillText(text, left + 15, top + HEIGHT / 2 + 0.5);
  if (morale !== null && morale < 100) {
    Object.assign(ctx, { fillStyle: "#7fd68a" }).fillRect(left + 14, top + HEIGHT - 3, ((width - 17) * morale) / 100, 2);
  }
}
