// Describing elements, and bringing the document in line with a description. A string is always text.

/**
 * @typedef {{tag: string, props: Record<string, any>, children: (VNode | string)[]}} VNode
 * @typedef {VNode | string | null | undefined | false} Child
 */

/**
 * @param {string} selector A tag and its classes, as in `div.card.wide`.
 * @param {Record<string, unknown>} props Properties of the element, and `aria-` attributes. A canvas's `paint` is
 *   called with its context.
 * @param {...(Child | Child[])} children
 * @returns {VNode}
 */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  return { tag, props: { className: classes.join(" "), ...props }, children: present(children.flat()) };
}

/** @type {(children: Child[]) => (VNode | string)[]} An absent child keeps its place, as empty text. */
const present = (children) => children.map((child) => child || "");

/** @type {WeakMap<Node, VNode>} */
const vnodes = new WeakMap();

/** @type {(node: Node) => Record<string, any>} The props that an element was last rendered with. */
export const propsOf = (node) => vnodes.get(node)?.props ?? {};

/**
 * Updates an element's children. Elements are reused, which keeps focus, scrolling and typed text.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function render(parent, children) {
  present(children).forEach((child, place) => {
    const old = parent.childNodes[place];
    const node = typeof child === "string" ? textFor(child, old) : elementFor(child, old);
    if (!old) parent.append(node);
    else if (node !== old) old.replaceWith(node);
  });
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

/** @type {(text: string, old?: Node) => Node} */
function textFor(text, old) {
  if (!(old instanceof Text)) return new Text(text);
  if (old.data !== text) old.data = text;
  return old;
}

/** @type {(vnode: VNode, old?: Node) => Node} */
function elementFor(vnode, old) {
  const was = old && vnodes.get(old);
  const isKept = old instanceof HTMLElement && was?.tag === vnode.tag && was.props.key === vnode.props.key;
  const element = isKept ? old : document.createElement(vnode.tag);
  const before = isKept ? was.props : {};
  render(element, vnode.children);
  for (const name in { ...before, ...vnode.props }) {
    if (vnode.props[name] !== before[name]) assign(element, name, vnode.props[name]);
  }
  vnodes.set(element, vnode);
  return element;
}

/** @type {(element: HTMLElement, name: string, value: any) => void} */
function assign(element, name, value) {
  if (name === "key" || name === "tip") return;
  if (name === "paint" && element instanceof HTMLCanvasElement) value?.(element.getContext("2d"));
  else if (name === "colour") element.style.setProperty("--colour", value ?? null);
  else if (!name.startsWith("aria-") && name !== "list") Object.assign(element, { [name]: value ?? "" });
  else if (value === undefined) element.removeAttribute(name);
  else element.setAttribute(name, value);
}

/**
 * @param {string} selector
 * @param {(fields: Record<string, string>, form: HTMLFormElement) => unknown} submit
 * @param {...(Child | Child[])} children
 */
export function form(selector, submit, ...children) {
  /** @param {SubmitEvent & {target: HTMLFormElement}} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const fields = [...new FormData(event.target)].map(([name, value]) => [name, String(value)]);
    submit(Object.fromEntries(fields), event.target);
  };
  return h(selector, { onsubmit, autocomplete: "off" }, ...children);
}

/** @type {(label: string, name: string, props?: object) => VNode} */
export const field = (label, name, props) => h("input", { name, placeholder: label, "aria-label": label, ...props });

/**
 * A click handler that ignores the second click of a pair, by when another button may lie under the pointer.
 * @type {(handle: () => unknown) => (event: MouseEvent) => unknown}
 */
export const once = (handle) => (event) => event.detail < 2 && handle();

/** @type {(title: string, ...body: (Child | Child[])[]) => VNode} */
export const section = (title, ...body) => h("section", { "aria-label": title }, h("h3", {}, title), ...body);

/** @type {<T extends HTMLElement>(id: string) => T} */
export const byId = (id) => /** @type {any} */ (document.getElementById(id));
