// The stops hold exact counts. Another prevalence scales their negatives, and prices weigh them.
const element = (id) => document.getElementById(id);
const all = (selector) => document.querySelectorAll(`#explorer ${selector}`);
const data = JSON.parse(element("stops").textContent);
const slider = element("threshold");
const entries = ["typed-threshold", "typed-prevalence", "price-fp", "price-fn"].map(element);
const stops = [...data.tp.keys()];
let times = 1;
let prices = null;
let followed = null; // the rule that the threshold keeps to when the other controls change

// These follow report/formats.py, so that a figure reads as it does in the tables.
const zeros = (size) => (size > 0 && size < 1 ? -Math.floor(Math.log10(size)) - 1 : 0);
const isWhole = (size) => Math.abs(size - Math.round(size)) <= 1e-9 * size;
function fixed(value, decimals) {
  if (Number.isNaN(value)) return "n/a";
  if (decimals > 8 && value < 0.5) return value.toExponential(2).replace(/e-(\d)$/, "e-0$1");
  const pastATie = decimals <= 8 && value < 1e6 ? 1 + 1e-14 : 1;
  const [whole, part] = (value * pastATie).toFixed(decimals).split(".");
  return whole.replace(/\B(?=(\d{3})+$)/g, ",") + (part ? `.${part}` : "");
}
const countDecimals = (size) => (size >= 1000 || isWhole(size) ? 0 : size >= 1 ? 1 : zeros(size) + 2);
const count = (size) => fixed(size, countDecimals(size));
const amount = (size) => fixed(size, countDecimals(size) && Math.max(2, countDecimals(size)));
const figure = (size) => fixed(size, Math.max(3, zeros(size) + 2, zeros(1 - size) + 1));
const share = (size) => `${fixed(100 * size, Math.max(1, zeros(size), zeros(1 - size) - 1))}%`;
const STYLES = { precision: figure, recall: figure, fpr: figure, f1: figure, cost: amount };

function at(stop) {
  const [tp, fp] = [data.tp[stop], data.fp[stop] * times];
  const [fn, tn] = [data.positives - tp, (data.negatives - data.fp[stop]) * times];
  const given = data.costs && data.costs.fp[stop] * times + data.costs.fn[stop];
  return {
    tp, fp, fn, tn,
    flagged: tp + fp,
    precision: tp / (tp + fp),
    recall: tp / data.positives,
    fpr: data.fp[stop] / data.negatives,
    f1: (2 * tp) / (2 * tp + fp + fn),
    cost: prices ? prices[0] * fp + prices[1] * fn : given,
  };
}

function firstBest(merit) {
  const merits = stops.map(merit);
  const best = Math.max(...merits);
  return merits.findIndex((each) => each >= best - 1e-15 * Math.abs(best));
}

// Where a rule puts the threshold now, or null where the page cannot tell.
function stopOf(rule) {
  if (rule === "f1") return firstBest((stop) => at(stop).f1);
  if (rule === "cost") return prices || data.costs ? firstBest((stop) => -at(stop).cost) : null;
  return times === 1 || data.steady.includes(rule) ? data.rules[rule] : null;
}

function precisionPlace(stop) {
  const { limits, places, isLog } = data.precisionAxis;
  const [low, high, value] = [...limits, at(stop).precision].map(isLog ? Math.log : Number);
  const along = Math.max((value - low) / (high - low), 0);
  const place = data.markers.pr[stop];
  return place && [place[0], +(places[0] + along * (places[1] - places[0])).toFixed(1)];
}

// An empty entry is null, and one that is no number is NaN.
const typed = ({ value }) => (value.trim() ? Number(value.replace(/%\s*$/, "")) : null);

function showWhatIf(stop, prevalence) {
  const banner = element("what-if");
  const say = (key, ...values) => banner.dataset[key].replace(/\{(\d)\}/g, (_, n) => values[n]);
  const [threshold, percent, ...typedPrices] = entries.map(typed);
  const changes = [
    stop !== data.start && say("what_threshold", data.texts[stop]),
    times !== 1 && say("what_prevalence", share(prevalence)),
    prices && say("what_prices", ...prices.map(amount)),
  ].filter(Boolean);
  const isIgnored =
    Number.isNaN(threshold) ||
    (percent !== null && !(percent > 0 && percent < 100)) ||
    (!prices && typedPrices.some((price) => price !== null));
  const isNear = Number.isFinite(threshold) && threshold !== Number(data.texts[stop]);
  banner.textContent = [
    ...changes,
    isNear && say("nearest", data.texts[stop]),
    !(times in data.averagePrecisions) && say("needs_rows"),
    Object.keys(data.rules).some((rule) => stopOf(rule) === null) && say("rules_off"),
    changes.length && say("only_here"),
    isIgnored && say("bad_entry"),
  ].filter(Boolean).join(" ");
  banner.hidden = !banner.textContent;
  document.body.classList.toggle("what-if", changes.length > 0);
}

function show() {
  if (followed && stopOf(followed) !== null) slider.value = stopOf(followed);
  const stop = slider.valueAsNumber;
  const values = at(stop);
  const prevalence = data.positives / (data.positives + times * data.negatives);
  element("threshold-text").textContent = data.texts[stop];
  slider.setAttribute("aria-valuetext", data.texts[stop]);
  for (const cell of all("[data-stop]")) {
    const value = values[cell.dataset.stop];
    cell.textContent = value === null ? "" : (STYLES[cell.dataset.stop] ?? count)(value);
    cell.parentElement.hidden = value === null;
  }
  all("[data-figure=prevalence]")[0].textContent = share(prevalence);
  all("[data-figure=average_precision]")[0].textContent = figure(data.averagePrecisions[times] ?? NaN);
  const curve = stops.map(precisionPlace).filter(Boolean);
  element("scaled-curve").setAttribute("d", `M${curve[0]}${curve.map(([x, y]) => `V${y}H${x}`).join("")}`);
  element("scaled-curve").toggleAttribute("hidden", times === 1);
  for (const marker of all("[data-marker]")) {
    const name = marker.dataset.marker;
    const place = name === "pr" ? precisionPlace(stop) : data.markers[name][stop];
    marker.toggleAttribute("hidden", place === null);
    if (place) marker.setAttribute("transform", `translate(${place.join(" ")})`);
  }
  for (const button of all("[data-rule]")) {
    const own = stopOf(button.dataset.rule);
    button.setAttribute("aria-pressed", own === stop);
    button.disabled = own === null;
    button.hidden = own === null && !(button.dataset.rule in data.rules);
  }
  for (const button of all("[data-times]")) {
    button.setAttribute("aria-pressed", Number(button.dataset.times) === times);
  }
  showWhatIf(stop, prevalence);
}

function on(controls, event, change) {
  for (const control of controls) {
    control.disabled = false;
    control.addEventListener(event, () => {
      change(control);
      show();
    });
  }
}

function follow(rule) {
  followed = rule;
  entries[0].value = "";
}

function reset() {
  for (const entry of entries) entry.value = "";
  [times, prices, slider.value] = [1, null, data.start];
  followed = all("[data-rule]")[0].dataset.rule;
}

on([slider], "input", () => follow(null));
on(all("[data-rule]"), "click", (button) => follow(button.dataset.rule));
on(all("[data-times]"), "click", (button) => {
  times = Number(button.dataset.times);
  entries[1].value = "";
});
on([entries[0]], "input", (entry) => {
  const threshold = typed(entry);
  if (!Number.isFinite(threshold)) return;
  followed = null;
  // The loosest stop that flags no more than the typed threshold would.
  const flags = (score) => (data.lower ? score <= threshold : score >= threshold);
  slider.value = stops.findLast((stop) => !stop || flags(data.thresholds[stop]) || Number(data.texts[stop]) === threshold);
});
on([entries[1]], "input", (entry) => {
  const percent = typed(entry);
  const odds = (100 - percent) / percent;
  times = percent > 0 && percent < 100 ? (odds * data.positives) / data.negatives : 1;
});
on(entries.slice(2), "input", () => {
  const pair = entries.slice(2).map(typed);
  prices = pair.every((price) => Number.isFinite(price) && price >= 0) ? pair : null;
});
on([element("reset")], "click", reset);
reset();
show();
