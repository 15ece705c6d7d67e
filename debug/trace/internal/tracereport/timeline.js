// The timeline. Events live in typed arrays, and a frame paints each column of
// pixels once, so millions of them stay quick. A program's names reach the page
// only through textContent and the canvas.
"use strict";

/**
 * @typedef {Record<"label" | "lane" | "threads", Uint32Array> & Record<"start" | "duration" | "size" | "hostTime", Float64Array>} Events
 * @typedef {{program: string, process: number, device: number, thread: number}} Owner
 * @typedef {Owner & {count: number, order: Uint32Array, reach: Float64Array}} Lane
 * @typedef {CanvasRenderingContext2D} Pen
 */

/** @type {(id: string) => HTMLElement} */
const element = id => document.getElementById(id);
/** @type {{spans: number, kinds: string[], sites: [name: string, location: string][], lanes: Owner[]}} */
const data = JSON.parse(element("data").textContent);
const KINDS = data.kinds.length, FIRST_KERNEL_KIND = 6;
const COLORS = ["#6b7280", "#8a6d00", "#8a5a44", "#1f6fd0", "#c2500a", "#8250df", "#cf222e", "#1f8348"];
const ROW = 34, AXIS = 24, GUTTER = 200, FONT = "12px system-ui, sans-serif";

// unpack reads the varints that timeline.go describes.
/** @type {(count: number) => Events} */
function unpack(count) {
  const bytes = atob(element("packed").textContent);
  let at = 0, time = 0;
  const next = () => {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = bytes.charCodeAt(at++);
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  };
  const words = () => new Uint32Array(count), reals = () => new Float64Array(count);
  const e = {label: words(), lane: words(), start: reals(), duration: reals(), size: reals(), threads: words(), hostTime: reals()};
  for (let i = 0; i < count; i++) {
    e.label[i] = next();
    e.lane[i] = next();
    const step = next();
    e.start[i] = time += step % 2 ? -(step + 1) / 2 : step / 2;
    e.duration[i] = next();
    e.size[i] = next();
    if (e.label[i] % KINDS >= FIRST_KERNEL_KIND) {
      e.threads[i] = next();
      e.hostTime[i] = next();
    }
  }
  const first = e.start.reduce((a, b) => Math.min(a, b), 0);
  for (let i = 0; i < count; i++) e.start[i] -= first;
  return e;
}
const events = unpack(data.spans);
/** @type {(i: number) => number} */
const endOf = i => events.start[i] + events.duration[i];
/** @type {(i: number) => number} */
const kindOf = i => events.label[i] % KINDS;
/** @type {(i: number) => number} */
const siteOf = i => Math.floor(events.label[i] / KINDS);

// Each lane lists its events by start. reach[n] is the latest end among the first n + 1.
/** @type {() => Lane[]} */
function sortIntoLanes() {
  const lanes = data.lanes.map(lane => ({...lane, count: 0}));
  for (const lane of events.lane) lanes[lane].count++;
  for (const lane of lanes) [lane.order, lane.count] = [new Uint32Array(lane.count), 0];
  events.lane.forEach((lane, i) => lanes[lane].order[lanes[lane].count++] = i);
  for (const lane of lanes) {
    if (lane.order.some((i, n) => n > 0 && events.start[i] < events.start[lane.order[n - 1]]))
      lane.order.sort((a, b) => events.start[a] - events.start[b]);
    let latest = 0;
    lane.reach = new Float64Array(lane.count);
    lane.order.forEach((i, n) => lane.reach[n] = latest = Math.max(latest, endOf(i)));
  }
  return lanes.filter(lane => lane.count > 0).sort((a, b) => a.process - b.process || a.device - b.device || a.thread - b.thread);
}
const lanes = sortIntoLanes();
const total = lanes.reduce((latest, lane) => Math.max(latest, lane.reach[lane.count - 1]), 1);
/** @type {{from: number, to: number, width: number, highlighted: boolean[] | null}} */
const view = {from: 0, to: total, width: 1, highlighted: null};

/** @type {(lane: Lane, from: number, to: number) => Generator<number>} */
function* indexRange(lane, from, to) {
  for (const beyond of [n => lane.reach[n] >= from, n => events.start[lane.order[n]] > to]) {
    let low = 0, high = lane.count;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (beyond(middle)) high = middle;
      else low = middle + 1;
    }
    yield low;
  }
}

/** @type {(nanoseconds: number, resolution?: number) => string} */
function formatTime(nanoseconds, resolution = nanoseconds / 100) {
  const [unit, name] = [[1e9, "s"], [1e6, "ms"], [1e3, "\u00b5s"]].find(([unit]) => nanoseconds >= unit) ?? [1, "ns"];
  const decimals = Math.ceil(Math.log10(unit / Math.max(resolution, 1)) - 1e-9);
  return `${(nanoseconds / unit).toFixed(Math.max(decimals, 0))} ${name}`;
}

/** @type {(i: number) => string} */
function title(i) {
  const name = data.sites[siteOf(i)][0];
  return kindOf(i) >= FIRST_KERNEL_KIND ? name : `${data.kinds[kindOf(i)]} ${name}`;
}

/** @type {(i: number) => string} */
function describe(i) {
  const location = data.sites[siteOf(i)][1], size = events.size[i].toLocaleString("en");
  const lines = [title(i), location && `at ${location}`, `${formatTime(events.duration[i])}, from ${formatTime(events.start[i], 1000)}`];
  if (kindOf(i) < FIRST_KERNEL_KIND) lines.push(events.size[i] && `${size} bytes`);
  else lines.push(events.size[i] && `${size} blocks of ${events.threads[i]} threads`, kindOf(i) === FIRST_KERNEL_KIND && "it had not ended");
  if (events.hostTime[i]) lines.push(`by the device's clock; the host waited ${formatTime(events.hostTime[i])}`);
  return lines.filter(Boolean).join("\n");
}

/** @type {(name: string) => string} */
const themed = name => getComputedStyle(document.documentElement).getPropertyValue(name);

/** @type {(canvas: HTMLCanvasElement, width: number, height: number) => Pen} */
function clearCanvas(canvas, width, height) {
  const ratio = window.devicePixelRatio;
  Object.assign(canvas, {width: width * ratio, height: height * ratio});
  Object.assign(canvas.style, {width: `${width}px`, height: `${height}px`});
  const pen = canvas.getContext("2d");
  pen.scale(ratio, ratio);
  return Object.assign(pen, {font: FONT, textBaseline: "middle"});
}

/** @type {(pen: Pen, text: string, x: number, y: number, width: number) => void} */
function writeClipped(pen, text, x, y, width) {
  pen.save();
  pen.beginPath();
  pen.rect(x, y - ROW / 2, width, ROW);
  pen.clip();
  pen.fillText(text, x, y);
  pen.restore();
}

/** @type {() => void} */
function drawAxis() {
  const pen = clearCanvas(element("axis"), GUTTER + view.width, AXIS), span = view.to - view.from;
  const least = Math.max(span * 110 / view.width, 1), power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find(factor => power * factor >= least);
  pen.fillStyle = themed("--faint");
  for (let tick = Math.ceil(view.from / step) * step; tick < view.to; tick += step) {
    const x = GUTTER + (tick - view.from) / span * view.width;
    pen.fillRect(Math.floor(x), 4, 1, AXIS - 4);
    pen.fillText(formatTime(tick, step), x + 4, AXIS / 2);
  }
}

// Events under two pixels wide are summed, and a column shows how its time is shared among the kinds.
/** @type {(pen: Pen, lane: Lane, top: number) => number} */
function drawLane(pen, lane, top) {
  const scale = view.width / (view.to - view.from), height = ROW - 6, shares = new Float32Array(view.width * KINDS);
  const [first, last] = indexRange(lane, view.from, view.to), {highlighted} = view;
  for (let n = first; n < last; n++) {
    const i = lane.order[n], kind = kindOf(i), faded = highlighted && !highlighted[siteOf(i)];
    const left = Math.max((events.start[i] - view.from) * scale, 0), right = Math.min((endOf(i) - view.from) * scale, view.width);
    if (right - left >= 2) {
      pen.globalAlpha = faded ? 0.15 : 1;
      pen.fillStyle = COLORS[kind];
      pen.fillRect(GUTTER + left, top + 3, right - left - (right - left > 4 ? 1 : 0), height);
      pen.fillStyle = "#fff";
      if (right - left > 30) writeClipped(pen, title(i), GUTTER + left + 4, top + ROW / 2, right - left - 8);
    } else if (!faded && right >= left) {
      for (let x = Math.floor(left); x <= right && x < view.width; x++)
        shares[x * KINDS + kind] += Math.max(Math.min(right, x + 1) - Math.max(left, x), 1e-9);
    }
  }
  pen.globalAlpha = 1;
  for (let x = 0; x < view.width; x++)
    for (let kind = KINDS - 1, y = top + 3 + height; kind >= 0; kind--) {
      const share = shares[x * KINDS + kind], tall = Math.min(Math.max(share * height, 1), y - top - 3);
      if (share === 0) continue;
      pen.fillStyle = COLORS[kind];
      pen.fillRect(GUTTER + x, y -= tall, 1, tall);
    }
  return last - first;
}

// The canvas is as tall as its window, and shows the lanes that are scrolled into it.
/** @type {() => void} */
function draw() {
  const box = element("lanes"), canvas = element("spans"), whole = Math.max(lanes.length, 1) * ROW;
  const height = Math.min(whole, Math.floor(window.innerHeight * 0.6));
  canvas.style.marginBottom = `${whole - height}px`;
  view.width = Math.max(box.clientWidth - GUTTER, 1);
  const pen = clearCanvas(canvas, GUTTER + view.width, height);
  let shown = 0;
  for (let row = Math.floor(box.scrollTop / ROW); row < lanes.length && row * ROW < box.scrollTop + height; row++) {
    const lane = lanes[row], top = row * ROW - box.scrollTop;
    pen.fillStyle = themed(row % 2 ? "--page" : "--band");
    pen.fillRect(0, top, GUTTER + view.width, ROW);
    pen.fillStyle = themed("--text");
    writeClipped(pen, `${lane.program} ${lane.process}`, 6, top + 10, GUTTER - 12);
    pen.fillStyle = themed("--faint");
    writeClipped(pen, `device ${lane.device}, thread ${lane.thread}`, 6, top + 24, GUTTER - 12);
    shown += drawLane(pen, lane, top);
  }
  drawAxis();
  element("shown").textContent = `${shown.toLocaleString("en")} events in view, over ${formatTime(view.to - view.from)}.`;
}

let frame = 0;
/** @type {() => void} */
function redraw() {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    draw();
  });
}

/** @type {(from: number, span: number) => void} */
function show(from, span) {
  span = Math.min(Math.max(span, 50), total);
  view.from = Math.min(Math.max(from, 0), total - span);
  view.to = view.from + span;
  element("tip").hidden = true;
  redraw();
}

/** @type {(fraction: number) => void} */
const pan = fraction => show(view.from + fraction * (view.to - view.from), view.to - view.from);

/** @type {(factor: number, anchor?: number) => void} */
function zoom(factor, anchor = 0.5) {
  const span = view.to - view.from, wanted = Math.max(span * factor, 50);
  show(view.from + anchor * (span - wanted), wanted);
}

// eventAt gives the event under the mouse, or the nearest within two pixels.
/** @type {(mouse: MouseEvent) => number | undefined} */
function eventAt({offsetX, offsetY}) {
  const lane = lanes[Math.floor((offsetY + element("lanes").scrollTop) / ROW)];
  if (!lane || offsetX < GUTTER) return undefined;
  const pixel = (view.to - view.from) / view.width, time = view.from + (offsetX - GUTTER) * pixel;
  const distance = i => Math.max(events.start[i] - time, time - endOf(i), 0);
  const near = lane.order.subarray(...indexRange(lane, time - 2 * pixel, time + 2 * pixel));
  return near.reduce((best, i) => best === undefined || distance(i) < distance(best) ? i : best, undefined);
}

/** @type {(mouse: MouseEvent) => void} */
function showTip(mouse) {
  const tip = element("tip"), i = eventAt(mouse);
  if ((tip.hidden = i === undefined)) return;
  tip.textContent = describe(i);
  tip.style.left = "0";
  tip.style.left = `${Math.max(Math.min(mouse.clientX + 12, window.innerWidth - tip.offsetWidth - 24), 0)}px`;
  tip.style.top = `${mouse.clientY + 18}px`;
}

/** @type {(text: string) => void} */
function highlight(text) {
  element("find").value = text;
  view.highlighted = text ? data.sites.map(site => site.join(" ").includes(text)) : null;
  redraw();
}

/** @type {() => void} */
function listen() {
  const canvas = element("spans"), on = (target, name, handle) => target.addEventListener(name, handle, {passive: false});
  let dragged = null;
  on(canvas, "wheel", e => {
    if (e.offsetX < GUTTER) return;
    e.preventDefault();
    if (Math.abs(e.deltaX) > Math.abs(e.deltaY)) pan(e.deltaX / view.width);
    else zoom(1.004 ** e.deltaY, (e.offsetX - GUTTER) / view.width);
  });
  on(canvas, "pointerdown", e => {
    dragged = e.clientX;
    canvas.setPointerCapture(e.pointerId);
  });
  on(canvas, "lostpointercapture", () => dragged = null);
  on(canvas, "pointermove", e => {
    if (dragged === null) return showTip(e);
    pan((dragged - e.clientX) / view.width);
    dragged = e.clientX;
  });
  on(canvas, "pointerleave", () => element("tip").hidden = true);
  on(canvas, "dblclick", e => {
    const i = eventAt(e);
    if (i !== undefined) show(events.start[i] - events.duration[i] / 4, events.duration[i] * 1.5);
  });
  const actions = {w: () => zoom(0.5), s: () => zoom(2), a: () => pan(-0.2), d: () => pan(0.2)};
  on(document, "keydown", e => e.target === element("find") || e.ctrlKey || e.metaKey || e.altKey || actions[e.key.toLowerCase()]?.());
  on(element("in"), "click", actions.w);
  on(element("out"), "click", actions.s);
  on(element("all"), "click", () => show(0, total));
  on(element("find"), "input", e => highlight(e.target.value));
  for (const body of document.querySelectorAll("tbody"))
    on(body, "click", e => {
      const [name, location] = [...e.target.closest("tr").cells].map(cell => cell.textContent);
      highlight(location === "-" ? name : `${name} ${location}`);
    });
  on(element("lanes"), "scroll", redraw);
  on(window, "resize", redraw);
  on(matchMedia("(prefers-color-scheme: dark)"), "change", redraw);
}

const present = new Uint8Array(KINDS);
for (const label of events.label) present[label % KINDS] = 1;
data.kinds.forEach((name, kind) => {
  if (!present[kind]) return;
  const item = document.createElement("span"), swatch = document.createElement("i");
  swatch.style.background = COLORS[kind];
  item.append(swatch, name);
  element("legend").append(item, " ");
});
listen();
draw();
// The first frame may have brought a scroll bar.
redraw();
