// Drawing the provinces with WebGL2: the image holds only ids, and a small palette holds the rest.

import { FRAGMENT, VERTEX } from "./shaders.js";
import { noise, shores, shrink } from "./textures.js";

/** @import {Atlas} from "../generated.js" */
/** @import {Camera} from "./camera.js" */

const SAMPLERS = ["provinces", "palette", "shores", "noise"];
const NO_PROVINCE = 1 << 16;

/** @type {(gl: WebGL2RenderingContext) => WebGLProgram} */
function compile(gl) {
  const program = gl.createProgram();
  for (const [sort, source] of /** @type {const} */ ([[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]])) {
    const shader = /** @type {WebGLShader} */ (gl.createShader(sort));
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
    throw new Error(`This browser cannot compile the map's shader. ${gl.getProgramInfoLog(program)}`);
  }
  return program;
}

export class LandPainter {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    const gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
    if (!gl) {
      throw new Error("The map needs WebGL2, which this browser lacks or has switched off. " +
        "Turn on its graphics acceleration, or open this address in another.");
    }
    // After a lost context the page reloads, which is simpler than making each texture again.
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    canvas.addEventListener("webglcontextrestored", () => location.reload());
    this.canvas = canvas;
    this.gl = gl;
    this.program = compile(gl);
    const renderer = gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER;
    /** With no graphics card, each drawing takes many frames' time. */
    this.isSlow = /swiftshader|llvmpipe|software|basic render/i.test(gl.getParameter(renderer));
    /** Texels to a pixel of the map: 1, unless the image is larger than a texture can be. */
    this.density = 1;
    gl.useProgram(this.program);
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    SAMPLERS.forEach((name, unit) => {
      const filter = unit < 2 ? gl.NEAREST : gl.LINEAR;
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, filter);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, filter);
      gl.uniform1i(this.uniform(name), unit);
    });
    this.upload("noise", noise(), [gl.RG8, gl.RG, gl.UNSIGNED_BYTE]);
  }

  /** @param {string} name */
  uniform(name) {
    return this.gl.getUniformLocation(this.program, name);
  }

  /**
   * @param {string} sampler
   * @param {{width: number, height: number, texels: ArrayBufferView}} picture
   * @param {number[]} formats
   */
  upload(sampler, { width, height, texels }, [stored, format, sort]) {
    const { gl } = this;
    gl.activeTexture(gl.TEXTURE0 + SAMPLERS.indexOf(sampler));
    gl.texImage2D(gl.TEXTURE_2D, 0, stored, width, height, 0, format, sort, texels);
  }

  /** @type {(atlas: Atlas, image: Uint16Array) => void} */
  setImage(atlas, image) {
    const { gl } = this;
    const widest = gl.getParameter(gl.MAX_TEXTURE_SIZE) * Math.min(atlas.width / atlas.height, 1);
    const fitted = shrink(atlas, image, Math.floor(widest));
    this.density = fitted.width / atlas.width;
    this.upload("provinces", fitted, [gl.R16UI, gl.RED_INTEGER, gl.UNSIGNED_SHORT]);
    this.upload("shores", shores(atlas, image), [gl.R8, gl.RED, gl.UNSIGNED_BYTE]);
  }

  /** @param {Uint32Array} texels */
  setPalette(texels) {
    const { gl } = this;
    const picture = { width: 256, height: texels.length / 1024, texels };
    this.upload("palette", picture, [gl.RGBA32UI, gl.RGBA_INTEGER, gl.UNSIGNED_INT]);
  }

  /**
   * @param {Camera} camera
   * @param {{chosen?: number, hovered?: number, veil: number, sharpness: number}} look
   *   `sharpness` is the canvas's pixels to one of the page's.
   */
  draw(camera, { chosen, hovered, veil, sharpness }) {
    const { gl, canvas, density } = this;
    const [width, height] = [camera.width, camera.height].map((side) => Math.round(side * sharpness));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const [left, bottom] = camera.toMap([0, camera.height]);
    gl.viewport(0, 0, width, height);
    gl.uniform2f(this.uniform("corner"), (left % camera.atlas.width) * density, bottom * density);
    gl.uniform1f(this.uniform("scale"), density / camera.at.zoom / sharpness);
    gl.uniform1f(this.uniform("pen"), sharpness);
    gl.uniform1f(this.uniform("veil"), veil);
    gl.uniform1ui(this.uniform("chosen"), chosen ?? NO_PROVINCE);
    gl.uniform1ui(this.uniform("hovered"), hovered ?? NO_PROVINCE);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }
}
