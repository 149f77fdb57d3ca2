// Colours, as red, green and blue from 0 to 255.

/** @import {Colour} from "./protocol.js" */

/** @type {(from: Colour, to: Colour, share: number) => Colour} */
export const mix = (from, to, share) => [
  from[0] + (to[0] - from[0]) * share,
  from[1] + (to[1] - from[1]) * share,
  from[2] + (to[2] - from[2]) * share,
];

/** @type {(stops: Colour[], share: number) => Colour} */
export function ramp(stops, share) {
  const place = Math.min(Math.max(share, 0), 0.9999) * (stops.length - 1);
  return mix(stops[Math.floor(place)], stops[Math.floor(place) + 1], place % 1);
}

/** @type {(colour: Colour) => string} */
export const css = (colour) => `rgb(${colour.map(Math.round).join(" ")})`;
