// The closing screen: how the match has ended, a chart of the scores, and what to do next.

import { h } from "../dom.js";
import { openMenu } from "./menu.js";
import { colourOf } from "./panels.js";

/** @import {Child} from "../dom.js" */
/** @import {Closing, PageState} from "../generated.js" */
/** @import {Session} from "../session.js" */

const [WIDTH, HEIGHT] = [560, 230];
/** Room for the scale on the left, the names on the right, and the dates beneath. */
const PLOT = { left: 30, right: WIDTH - 135, top: 10, bottom: HEIGHT - 22 };
const NAMED = 5;
const LINE_HEIGHT = 13;

/** @type {(session: Session, closing: Closing, ctx: CanvasRenderingContext2D) => void} */
function drawChart(session, { curves, goal, dates }, ctx) {
  const points = curves.flatMap((it) => it.points);
  /** @type {(place: 0 | 1, pick: (a: number, b: number) => number) => number} */
  const extreme = (place, pick) => points.reduce((most, it) => pick(most, it[place]), points[0]?.[place] ?? 0);
  const [first, last, top] = [extreme(0, Math.min), extreme(0, Math.max), Math.max(extreme(1, Math.max), goal, 100) * 1.05];
  /** @param {number} tick */
  const x = (tick) => PLOT.left + ((tick - first) / Math.max(last - first, 1)) * (PLOT.right - PLOT.left);
  /** @param {number} score */
  const y = (score) => PLOT.bottom - (score / top) * (PLOT.bottom - PLOT.top);
  /** @type {(line: [number, number][], strokeStyle: string | undefined, lineWidth: number) => void} */
  const stroke = (line, strokeStyle, lineWidth) => {
    ctx.beginPath();
    // A score holds until the next one.
    line.forEach(([tick, score], place) => {
      ctx.lineTo(x(tick), y((line[place - 1] ?? line[0])[1]));
      ctx.lineTo(x(tick), y(score));
    });
    Object.assign(ctx, { strokeStyle, lineWidth, lineJoin: "round" }).stroke();
  };
  /** @type {(text: string, at: [number, number], textAlign: string, fillStyle: string) => void} */
  const write = (text, at, textAlign, fillStyle) => Object.assign(ctx, { textAlign, fillStyle }).fillText(text, ...at, 118);
  ctx.reset();
  ctx.scale(2, 2);
  Object.assign(ctx, { font: "11px system-ui, sans-serif", textBaseline: "middle" });
  for (const level of new Set([0, 100, goal])) {
    const colour = level > 0 && level === goal ? "#e6c372" : "#6b7793";
    stroke([[first, level], [Math.max(last, first + 1), level]], colour, 0.7);
    write(String(level), [PLOT.left - 5, y(level)], "right", colour);
  }
  write(dates[0], [PLOT.left, HEIGHT - 8], "left", "#949fb6");
  write(dates[1], [PLOT.right, HEIGHT - 8], "right", "#949fb6");
  const ranked = curves.map((it) => ({ ...it, score: it.points.at(-1)?.[1] ?? 0 })).sort((a, b) => b.score - a.score);
  const own = session.map?.state?.viewer;
  const named = ranked.filter(({ nation }, rank) => rank < NAMED || nation === own);
  for (const curve of ranked.slice(NAMED)) stroke(curve.points, "#8894b060", 1);
  let row = -Infinity;
  for (const { nation, points: line, score } of named) {
    const colour = colourOf(session, nation);
    if (nation === own) stroke(line, "#fff", 4.5);
    stroke(line, colour, 2.5);
    row = Math.max(y(score), row + LINE_HEIGHT);
    Object.assign(ctx, { fillStyle: colour }).fillRect(PLOT.right + 5, row - 4, 8, 8);
    write(`${score} ${session.map?.atlas.nations[nation].name}`, [PLOT.right + 17, row], "left", "#dfe4ef");
  }
}

/** @type {(session: Session, state: PageState) => Child} */
export function closingScreen(session, { closing, stage, isPublic }) {
  const dismissed = `${closing?.title} ${closing?.text}`;
  if (!closing || session.dismissed === dismissed) return null;
  const { title, tone, text, noReplay, hasEnded } = closing;
  /** @param {CanvasRenderingContext2D} ctx */
  const paint = (ctx) => drawChart(session, closing, ctx);
  const replay = () => session.open({ lastReplay: null });
  return h("aside.card.closing", { "aria-label": "Result" },
    h("header", {}, h(`h2.${tone}`, {}, title)),
    h("div.scroll", {},
      h("p", {}, text),
      h("canvas", { "aria-label": "A chart of the scores", width: WIDTH * 2, height: HEIGHT * 2, paint }),
      noReplay && h("small", {}, noReplay)),
    h("footer.inline", {},
      h("button.main", { disabled: noReplay !== null, onclick: replay }, "Replay with the fog lifted"),
      stage === "menu" && h("button", { onclick: () => session.open({ host: { save: null, isPublic } }) }, "New match"),
      h("button", { onclick: () => openMenu(session) }, stage === "menu" ? "Load" : "Load, or start again"),
      h("button", { onclick: () => session.set({ dismissed }) }, hasEnded ? "See the map" : "Keep watching")));
}
