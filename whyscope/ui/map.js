// One Plotly figure that is updated in place. Streamlit calls the default export again for each new `data`.

function loadPlotly(path) {
  window.whyscopePlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: path, onload: resolve });
    script.onerror = () => {
      window.whyscopePlotly = undefined;
      reject(new Error("The chart library could not be loaded."));
    };
    document.head.append(script);
  });
  return window.whyscopePlotly;
}

// Maps side by side show the same picture, so they zoom together.
function shareZoom(plot) {
  const { xaxis, yaxis } = plot.layout;
  const view = JSON.stringify([xaxis.range, yaxis.range]);
  for (const other of document.querySelectorAll(".ws-map > .js-plotly-plot")) {
    if (other !== plot && JSON.stringify([other.layout.xaxis.range, other.layout.yaxis.range]) !== view) {
      window.Plotly.update(other, {}, { "xaxis.range": [...xaxis.range], "yaxis.range": [...yaxis.range] });
    }
  }
}

async function draw(frame, data) {
  await loadPlotly(data.library);
  if (frame.wanted !== data.figure) return;
  const plot = frame.firstElementChild;
  const { data: traces, layout } = JSON.parse(data.figure);
  const first = !plot.layout;
  if (plot.layout?.meta === layout.meta) {
    // The zoom outlives a sharper map, but not another picture.
    layout.xaxis.range = plot.layout.xaxis.range;
    layout.yaxis.range = plot.layout.yaxis.range;
  }
  // A finger on the map scrolls the page. The buttons still zoom.
  if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
  await window.Plotly.react(plot, traces, layout, data.config);
  if (frame.wanted === data.figure) frame.classList.remove("ws-waiting");
  if (first) {
    plot.on("plotly_relayout", (change) => change.autosize || shareZoom(plot));
    frame.watcher.observe(frame);
  }
}

export default function ({ data, parentElement }) {
  const frame = parentElement.querySelector(".ws-map");
  const plot = frame.firstElementChild;
  frame.watcher ??= new ResizeObserver(() => plot.offsetWidth && window.Plotly.Plots.resize(plot));
  loadPlotly(data.library); // while the first map is still being computed
  frame.style.setProperty("--ratio", data.ratio);
  frame.setAttribute("aria-label", data.described);
  if (frame.wanted !== data.figure) {
    frame.wanted = data.figure;
    if (data.figure) draw(frame, data);
  }
  if (data.waiting) {
    frame.style.setProperty("--picture", `url(${data.waiting})`);
    frame.classList.add("ws-waiting");
  }
  return () => {
    frame.wanted = null;
    frame.watcher.disconnect();
    window.Plotly?.purge(plot);
  };
}
