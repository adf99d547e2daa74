// Only displays: every text and position was worked out when the page was made.
const data = JSON.parse(document.getElementById("stops").textContent);
const slider = document.getElementById("threshold");
const all = (selector) => document.querySelectorAll(`#explorer ${selector}`);
let choice = 0;

function show() {
  const stop = slider.valueAsNumber;
  const scenario = data.scenarios[choice];
  const markers = { ...data.markers, ...scenario.markers };
  document.getElementById("threshold-text").textContent = data.thresholds[stop];
  slider.setAttribute("aria-valuetext", data.thresholds[stop]);
  for (const cell of all("[data-stop]")) cell.textContent = scenario.stops[cell.dataset.stop][stop];
  for (const cell of all("[data-figure]")) cell.textContent = scenario.figures[cell.dataset.figure];
  for (const chart of all("[data-scenario]")) {
    chart.toggleAttribute("hidden", Number(chart.dataset.scenario) !== choice);
  }
  for (const marker of all("[data-marker]")) {
    const place = markers[marker.dataset.marker][stop];
    marker.toggleAttribute("hidden", place === null);
    if (place !== null) marker.setAttribute("transform", `translate(${place})`);
  }
  for (const button of all("button")) {
    const isCurrent = Number(button.dataset.jump) === stop || Number(button.dataset.choice) === choice;
    button.setAttribute("aria-pressed", isCurrent);
  }
}

slider.addEventListener("input", show);
for (const button of all("button")) {
  button.addEventListener("click", () => {
    if (button.dataset.jump) slider.value = button.dataset.jump;
    else choice = Number(button.dataset.choice);
    show();
  });
}
for (const control of all("[disabled]")) control.disabled = false;
show();
