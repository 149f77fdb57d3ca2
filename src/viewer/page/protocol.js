// Calls to the process that serves this page. `generated.d.ts` has their types, made from the Rust ones.

/** @import * as Api from "./generated.js" */

/**
 * @typedef {[number, number]} Point
 * @typedef {Api.AtlasNation["colour"]} Colour
 */

/**
 * A union of objects, on which any member's key can be read, and is undefined on the other members.
 * @template Union
 * @template {PropertyKey} [Key=Union extends unknown ? keyof Union : never]
 * @typedef {Union extends unknown ? Union & {[K in Exclude<Key, keyof Union>]?: undefined} : never} OneOf
 */

/** @typedef {OneOf<Api.Focus>} Focus */

/** A call has failed. */
export class CallError extends Error {
  /**
   * @param {string} message
   * @param {boolean} mayPass Whether the same call could succeed later.
   */
  constructor(message, mayPass) {
    super(message);
    this.mayPass = mayPass;
  }
}

const [GONE, BUSY] = [410, 503];
const stopped = () => Promise.reject(new CallError("Fogline has stopped.", true));

/** @param {Api.ApiRequest} request */
async function call(request) {
  const response = await fetch("api", {
    method: "POST",
    headers: { authorization: `Bearer ${location.hash.slice(1)}` },
    body: JSON.stringify(request),
  }).catch(stopped);
  if (response.status === GONE) return stopped();
  if (!response.ok) throw new CallError(`Fogline says: ${await response.text()}.`, response.status === BUSY);
  return response;
}

/** @type {(request: Api.ApiRequest) => Promise<any>} */
const json = async (request) => (await call(request)).json().catch(stopped);

export const server = {
  /** @type {() => Promise<Api.Atlas>} */
  atlas: () => json("atlas"),
  /** The run-length encoded image: pairs of a province and a length. */
  image: async () => new Uint16Array(await (await call("image")).arrayBuffer().catch(stopped)),
  /** @type {() => Promise<Api.SavedFile[]>} */
  savedMatches: () => json("shelf"),
  /** @type {(query: Partial<Api.StateQuery>) => Promise<Api.PageState>} Rust gives any missing key its default. */
  state: (query) => json({ look: /** @type {Api.StateQuery} */ (query) }),
  /** @type {(epoch: number, act: Api.Action) => Promise<string | null>} Returns the reason for any refusal. */
  act: (epoch, act) => json({ act: [epoch, act] }),
  /** @type {(request: Api.OpenRequest) => Promise<string | null>} Returns the reason for any refusal. */
  open: (request) => json({ wish: request }),
};
