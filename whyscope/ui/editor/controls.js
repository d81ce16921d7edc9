// The toolbar and the options of the chosen tool.

export function watchControls(editor) {
  const { root } = editor;
  root.addEventListener("click", ({ target, detail }) => {
    const { tool, paint, action } = target.closest("button")?.dataset ?? {};
    if (tool) editor.choose(tool, detail === 0);
    if (paint) editor.set({ paint });
    if (action) editor.act(action);
  });
  root.addEventListener("input", ({ target }) => editor.set({ [target.name]: Number(target.value) }));
  editor.stage.element.addEventListener("viewed", ({ detail: zoom }) => {
    root.querySelector(".zoom").textContent = `${Math.round(100 * zoom)}%`;
    root.classList.toggle("zoomed", zoom > 1);
  });
}

export function showSettings(root, settings, fixedGrid) {
  root.dataset.using = settings.tool;
  for (const name of ["tool", "paint"]) {
    for (const button of root.querySelectorAll(`button[data-${name}]`)) {
      button.setAttribute("aria-pressed", button.dataset[name] === settings[name]);
    }
  }
  for (const option of root.querySelectorAll("[data-for]")) {
    option.hidden = !option.dataset.for.split(" ").includes(settings.tool);
  }
  for (const slider of root.querySelectorAll("input")) {
    slider.disabled = slider.name === "grid" && Boolean(fixedGrid);
    slider.value = slider.disabled ? fixedGrid : settings[slider.name];
    slider.parentElement.querySelector("output").textContent =
      slider.name === "grid" ? `${slider.value} × ${slider.value}` : `${slider.value}%`;
  }
}

export function showAvailable(root, { canUndo, canRedo }) {
  const available = { undo: canUndo, redo: canRedo, reset: canUndo };
  for (const [action, can] of Object.entries(available)) {
    root.querySelector(`[data-action=${action}]`).setAttribute("aria-disabled", !can);
  }
}
