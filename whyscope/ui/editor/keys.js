// Keyboard shortcuts. Plain keys act only while the editor has the focus or the pointer.

const TOOLS = { b: "brush", s: "superpixels", g: "cells", r: "rectangle", l: "lasso", t: "threshold", h: "pan" };
const PAINTS = { 1: "raise", 2: "lower", 3: "erase" };
const ACTIONS = { i: "invert", m: "smooth", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "zoom-reset", "?": "help" };
const ARROWS = { arrowleft: [0, -1], arrowright: [0, 1], arrowup: [-1, 0], arrowdown: [1, 0] };

function handlerFor(editor, event) {
  const key = event.key.toLowerCase(), { tool, size } = editor.settings, [source] = event.composedPath();
  if (source.matches?.("textarea, input:not([type=range]), [contenteditable]")) return null;
  if ((event.ctrlKey || event.metaKey) && !event.altKey) {
    return ["z", "y"].includes(key) && (() => editor.act(key === "y" || event.shiftKey ? "redo" : "undo"));
  }
  if (!editor.root.matches(":focus-within, :hover") || (event.altKey && !"[]".includes(key))) return null;
  const onStage = source === editor.stage.element, presses = key === " " || key === "enter";
  if (onStage && key in ARROWS) return () => editor.stepCell(...ARROWS[key]);
  if (onStage && presses && tool === "cells") return () => event.repeat || editor.switchCell();
  if (onStage && key === "enter" && tool === "threshold") return () => editor.act("apply");
  if (key === " " && !source.matches?.("button, a")) return () => editor.hold("panning", true);
  if (key === "p") return () => editor.hold("peeking", true);
  if (key === "escape") return editor.canCancel && (() => editor.cancel());
  if (key in TOOLS) return () => editor.choose(TOOLS[key], true);
  if (key in PAINTS) return () => editor.set({ paint: PAINTS[key] });
  if (key in ACTIONS) return () => editor.act(ACTIONS[key]);
  if ("[]".includes(key)) return () => editor.set({ size: Math.min(Math.max(size + (key === "]" ? 2 : -2), 2), 50) });
  return null;
}

export function watchKeys(editor, signal) {
  const options = { capture: true, signal }; // before Streamlit, whose own R reruns the page
  document.addEventListener("keydown", (event) => {
    const handle = event.key && editor.root.isConnected && handlerFor(editor, event);
    if (!handle) return;
    event.preventDefault();
    event.stopPropagation();
    handle();
  }, options);
  const release = () => ["panning", "peeking"].forEach((name) => editor.hold(name, false));
  document.addEventListener("keyup", ({ key }) => [" ", "p", "P"].includes(key) && release(), options);
  window.addEventListener("blur", release, { signal });
}
