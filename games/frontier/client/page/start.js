// Loads the client that `build-web` puts beside this file.

const CLIENT = "./frontier-client.js";
const status = /** @type {HTMLElement} */ (document.getElementById("status"));

// A right click gives an order.
addEventListener("contextmenu", (event) => event.preventDefault());

try {
  if (!document.createElement("canvas").getContext("webgl2")) throw new Error("this browser has no WebGL 2");
  /** @type {{ default: () => Promise<unknown> }} */
  const client = await import(CLIENT);
  await client.default();
} catch (error) {
  status.textContent = `Frontier could not start: ${error instanceof Error ? error.message : error}`;
}

export {};
