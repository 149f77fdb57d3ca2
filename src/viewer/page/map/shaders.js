// One triangle covers the screen, and each of its pixels looks its province up.

export const VERTEX = `#version 300 es
void main() {
  gl_Position = vec4(gl_VertexID == 1 ? 3. : -1., gl_VertexID == 2 ? 3. : -1., 0., 1.);
}`;

export const FRAGMENT = `#version 300 es
precision highp float;
precision highp int;
uniform highp usampler2D provinces;
uniform highp usampler2D palette;
uniform sampler2D shores;
uniform sampler2D noise;
// The texel at the screen's bottom left, texels to a pixel, and pixels to a line's width.
uniform vec2 corner;
uniform float scale;
uniform float pen;
// The share of the fog that is drawn.
uniform float veil;
uniform uint chosen;
uniform uint hovered;
out vec4 colour;

const vec3 INK = vec3(.05, .06, .09);
const vec3 GOLD = vec3(1., .87, .5);

uint provinceAt(vec2 place, vec2 size) {
  return texelFetch(provinces, ivec2(mod(place.x, size.x), clamp(place.y, 0., size.y - 1.)), 0).r;
}

uvec4 entryOf(uint province) {
  return texelFetch(palette, ivec2(province & 255u, province >> 8), 0);
}

vec4 unpack(uint word) {
  return vec4(uvec4(word, word >> 8, word >> 16, word >> 24) & 255u) / 255.;
}

vec3 spline(float offset) {
  return vec3(.5 * (.5 - offset) * (.5 - offset), .75 - offset * offset, .5 * (.5 + offset) * (.5 + offset));
}

// How much of a line covers this pixel, given the weight of the texels on its own side of it.
float line(float weight, float width, float reach) {
  float away = max(2. * weight - 1., 0.) / 1.5 * reach;
  return (1. - smoothstep(width - .6, width + .6, away)) * smoothstep(1., .93, weight);
}

void main() {
  vec2 size = vec2(textureSize(provinces, 0));
  vec2 place = corner + gl_FragCoord.xy * vec2(scale, -scale);
  float stride = max(scale * pen, 1.), reach = stride / (scale * pen), near = smoothstep(1.3, .3, scale * pen);

  // The nine texels around it vote, which rounds off the image's steps.
  vec2 cell = floor(place / stride), offset = place / stride - cell - .5;
  uint around[9];
  bool isInside = true;
  for (int i = 0; i < 9; i++) {
    around[i] = provinceAt((cell + vec2(i % 3, i / 3) - .5) * stride, size);
    isInside = isInside && around[i] == around[0];
  }
  uint province = around[4];
  uvec4 entry = entryOf(province);
  // The weights of the same province, realm, element and knowledge.
  vec4 alike = vec4(1.);
  if (!isInside) {
    vec3 across = spline(offset.x), down = spline(offset.y);
    float most = 0.;
    for (int i = 0; i < 9; i++) {
      float votes = 0.;
      for (int j = 0; j < 9; j++) votes += around[j] == around[i] ? across[j % 3] * down[j / 3] : 0.;
      if (votes > most) { most = votes; province = around[i]; }
    }
    entry = entryOf(province);
    alike = vec4(most, 0., 0., 0.);
    for (int i = 0; i < 9; i++) {
      uvec4 other = entryOf(around[i]);
      alike.yzw += across[i % 3] * down[i / 3]
        * vec3(other.b == entry.b, (other.b == 0u) == (entry.b == 0u), (other.a & 2u) == (entry.a & 2u));
    }
  }

  bool isSea = entry.b == 0u;
  vec4 fill = unpack(entry.r), stripe = unpack(entry.g);
  // A whole number of tiles goes round the world, so that there is no seam.
  vec2 globe = place / size.x;
  vec4 broad = textureLod(noise, globe * 2., 0.), fine = textureLod(noise, globe * 9., 0.);
  float shore = textureLod(shores, place / size, 0.).r;
  float slant = (gl_FragCoord.x - gl_FragCoord.y) / pen + (corner.x + corner.y) / (scale * pen);

  vec3 paint = mix(fill.rgb, stripe.rgb, stripe.a * smoothstep(.2, .3, abs(fract(slant / 12.) - .5)));
  if (isSea) {
    paint = mix(paint * (.82 + .24 * broad.r), vec3(.42, .66, .74), smoothstep(0., .75, shore) * .8);
  } else {
    float relief = (fine.g - .5) * near + (broad.g - .5) * .6;
    paint *= .93 + .14 * fine.r + relief * (.08 + .6 * fill.a);
  }
  if ((entry.a & 4u) != 0u) paint = mix(paint, vec3(1., .97, .85), .16);

  paint = mix(paint, INK, line(alike.x, .35, reach) * (isSea ? .09 : .3) * (.25 + .75 * near));
  float border = isSea ? line(alike.z, .5, reach) * .5 : line(alike.y, .4 + .7 * near, reach) * .72;
  paint = mix(paint, INK, border);

  uint knowledge = entry.a & 3u;
  vec3 grey = vec3(dot(paint, vec3(.3, .55, .15))), fogged = paint;
  float cloud = broad.r * .7 + fine.r * .3;
  if (knowledge == 1u) {
    float hatch = smoothstep(.32, .45, abs(fract(slant / 6.) - .5));
    fogged = mix(paint, grey, .6) * vec3(.82, .8, .78) * (1. - .17 * hatch) + .02;
  } else if (knowledge == 0u) {
    fogged = mix(paint, grey, .45) * vec3(.25, .27, .32) + vec3(.12, .135, .17) * smoothstep(.2, .85, cloud);
  }
  paint = mix(paint, fogged, veil);
  if (knowledge == 2u) paint = mix(paint, vec3(1., .98, .9), line(alike.w, .9, reach) * .75);

  if ((entry.a & 4u) != 0u) paint = mix(paint, GOLD, line(alike.y, 1.6, reach));
  if (province == hovered) paint += .07;
  if (province == chosen) paint = mix(paint + .1, GOLD, line(alike.x, 2., reach));
  float edge = min(place.y, size.y - place.y) / scale / pen;
  colour = vec4(mix(INK, paint, smoothstep(0., 24., edge)), 1.);
}`;
