// Calls to the process that serves this page. `../protocol.rs` has the same types.

/**
 * @typedef {[number, number]} Point
 * @typedef {[number, number, number]} Colour
 * @typedef {"plain" | "good" | "bad" | "faint"} Tone
 * @typedef {{province?: number, nation?: number, army?: number, decisions?: null}} Focus
 * @typedef {{name: string, kind: "land" | "sea" | "impassable", terrain: number, centre: Point | null,
 *   pixels: number, neighbours: number[]}} Province
 * @typedef {{tag: string, name: string, colour: Colour}} Nation
 * @typedef {{width: number, height: number, provinces: Province[], nations: Nation[],
 *   terrains: string[]}} Atlas
 * @typedef {{province: number, owner: number | null, controller: number | null, development: number,
 *   isCapital: boolean, isSeen: boolean, remembered: number | null}} Land
 * @typedef {{id: number, owner: number, province: number, men: [number, number], isSeen: boolean,
 *   isFighting: boolean, isBesieging: boolean, morale: number | null, route: number[],
 *   leg: [number, number] | null}} Marker
 * @typedef {{label: string, price: string | null, order: Record<string, unknown>, refusal: string | null,
 *   warning: string | null}} Button
 * @typedef {{label: string, value: string, tone: Tone, note: string | null, flag: number | null,
 *   focus: Focus | null, tip: Line[], buttons: Button[]}} Line
 * @typedef {{title: string, text: string, flag: number | null, renames: number | null,
 *   sections: {title: string, lines: Line[]}[]}} Panel
 * @typedef {{serial: number, speaker: string | null, text: string, tone: Tone}} Note
 * @typedef {{id: number, name: string, nation: number | null, role: string, isReady: boolean,
 *   isSelf: boolean, isWaiting: boolean}} Attendee
 * @typedef {{sort: "save" | "replay", name: string, written: number}} Stored
 */

/**
 * @typedef {object} Picture
 * @property {number} epoch
 * @property {number} revision
 * @property {"menu" | "lobby" | "playing" | "replay"} stage
 * @property {boolean} canCommand
 * @property {boolean} canSave
 * @property {boolean} isHost
 * @property {number} tick
 * @property {number} ticksPerSecond
 * @property {number} daysPerSecond
 * @property {boolean} isPaused
 * @property {string | null} notice
 * @property {boolean} canTakeOver
 * @property {[number, number] | null} link
 * @property {string | null} invitation
 * @property {Attendee[]} members
 * @property {[number, number][]} renamed
 * @property {[number, number, number] | null} span
 * @property {Note[]} notes
 * @property {Land[]} lands
 * @property {Marker[]} armies
 * @property {string | null} date
 * @property {number | null} viewer
 * @property {Line[]} gauges
 * @property {Panel | null} outline
 * @property {Panel | null} event
 * @property {Panel | null} panel
 * @property {Panel | null} hover
 * @property {{provinces: number[], text: string} | null} route
 */

/** The server has answered, and its answer is no. */
export class Rejection extends Error {}

/** @param {unknown} ask */
async function call(ask) {
  const response = await fetch("api", {
    method: "POST",
    headers: { authorization: `Bearer ${location.hash.slice(1)}` },
    body: JSON.stringify(ask),
  });
  if (!response.ok) throw new Rejection(await response.text());
  return response;
}

/** @type {(ask: unknown) => Promise<any>} */
const json = async (ask) => (await call(ask)).json();

export const server = {
  /** @type {() => Promise<Atlas>} */
  atlas: () => json("atlas"),
  /** Pairs of a province and a length. */
  image: async () => new Uint16Array(await (await call("image")).arrayBuffer()),
  /** @type {() => Promise<Stored[]>} */
  shelf: () => json("shelf"),
  /** @type {(look: object) => Promise<Picture>} */
  look: (look) => json({ look }),
  /** @type {(epoch: number, act: object) => Promise<string | null>} Gives the reason for any refusal. */
  act: (epoch, act) => json({ act: [epoch, act] }),
  /** @type {(wish: object) => Promise<string | null>} So does this. */
  wish: (wish) => json({ wish }),
};
