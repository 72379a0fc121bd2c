// Fetches the state, and lays out the page around the streams' cards.

const POLL_MILLIS = 5000;
const PATIENCE_MILLIS = 10_000;
const TOKEN_KEY = "baler.token";

/** With more streams than this, only those in trouble start out open. */
const FEW_STREAMS = 3;

/** The same thresholds as in the alerts. */
const DISK_NEARLY_FULL = 0.55;
const MEMORY_FULL = 0.95;

const byId = (id) => document.getElementById(id);

/** The latest answer, with the gateway's own time as `now`. */
let state = null;
let outage = null;
let timer;
let latestPoll = 0;

async function poll() {
  clearTimeout(timer);
  const thisPoll = ++latestPoll;
  const token = sessionStorage.getItem(TOKEN_KEY);
  const answer = await fetchState(token);
  if (thisPoll !== latestPoll) return;
  if (answer.status === 401) {
    askForToken(token && answer.body.detail);
    return;
  }
  outage = answer.status === 200 ? null : answer.body.detail ?? "No answer from the gateway";
  if (!outage) {
    state = { ...answer.body, now: Date.parse(answer.body.at) };
    byId("sign-in").hidden = true;
    byId("sign-out").hidden = !token;
  }
  timer = setTimeout(() => document.hidden || poll(), POLL_MILLIS);
  render();
}

async function fetchState(token) {
  try {
    const response = await fetch("v1/streams", {
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      cache: "no-store",
      signal: AbortSignal.timeout(PATIENCE_MILLIS),
    });
    return { status: response.status, body: await response.json() };
  } catch {
    return { status: 0, body: {} };
  }
}

function askForToken(refusal) {
  sessionStorage.removeItem(TOKEN_KEY);
  state = outage = null;
  render();
  byId("refusal").textContent = refusal;
  byId("sign-out").hidden = true;
  byId("sign-in").hidden = false;
  byId("token").focus();
}

function render() {
  const { tone, text } = verdict();
  document.title = tone === "bad" || tone === "warn" ? `${text} · Baler` : "Baler";
  document.body.classList.toggle("stale", outage !== null);
  show(byId("verdict"), text ? [h(`span.pill.${tone}`, text)] : []);
  show(byId("budgets"), state ? budgets(state.budgets) : []);
  show(byId("streams"), state ? cards(state) : []);
  byId("updated").textContent = state
    ? `As of ${new Date(state.now).toLocaleTimeString()}. Counts run from the gateway's start.`
    : "";
}

function severity(stream) {
  return { bad: 2, warn: 1 }[health(stream, state.now).tone] ?? 0;
}

function verdict() {
  if (outage) return { tone: "bad", text: outage };
  if (!state) return {};
  const all = state.streams;
  const troubled = all.filter(severity);
  if (troubled.length) {
    const tone = troubled.some((stream) => severity(stream) > 1) ? "bad" : "warn";
    const who = troubled.length > 1 ? `${troubled.length} of ${all.length} streams need` : `${troubled[0].name} needs`;
    return { tone, text: `${who} attention` };
  }
  if (state.budgets.diskUsedRatio > DISK_NEARLY_FULL) return { tone: "warn", text: "The disk budget is nearly full" };
  if (!all.some(hasHadEvents)) return { tone: "idle", text: "Ready for events" };
  return { tone: "good", text: all.length > 1 ? `All ${all.length} streams are healthy` : "All is well" };
}

function budgets({ memoryUsedRatio, diskUsedRatio }) {
  const budget = (name, ratio, limit) =>
    h("div", { title: `The share of this instance's ${name.toLowerCase()}-budget in use` },
      name, meter(ratio, ratio > limit ? "warn" : "idle"), percent(ratio));
  return [budget("Memory", memoryUsedRatio, MEMORY_FULL), budget("Disk", diskUsedRatio, DISK_NEARLY_FULL)];
}

function hasHadEvents({ events, columns }) {
  return events.accepted + events.waiting + events.rejected + columns.length > 0;
}

function cards({ streams, now }) {
  const isOpen = (stream) => severity(stream) > 0 || (streams.length <= FEW_STREAMS && hasHadEvents(stream));
  const worstFirst = [...streams].sort((a, b) => severity(b) - severity(a));
  const all = worstFirst.map((stream) => streamCard(stream, now, isOpen(stream)));
  return streams.some(hasHadEvents) ? all : [welcome(streams[0]?.name), ...all];
}

function welcome(configuredStream) {
  const base = new URL(`v1/streams/${configuredStream ?? "clicks"}`, location.href);
  const auth = sessionStorage.getItem(TOKEN_KEY) ? ' \\\n  -H "Authorization: Bearer $TOKEN"' : "";
  return h("section.card.lone",
    h("h2", "No events yet"),
    h("p", "Send one, and it shows up here."),
    h("pre", `curl ${base}/events${auth} \\\n  --data-binary '{"page": "/pricing"}'`),
    h("p", "It waits for its file to fill. To have it written now:"),
    h("pre", `curl -X POST ${base}/flush${auth}`),
    !configuredStream &&
      h("p.note", "A gateway that listens beyond loopback takes only the streams in ", h("code", "baler.streams"), "."));
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem(TOKEN_KEY, byId("token").value.trim());
  byId("token").value = "";
  poll();
});

byId("sign-out").addEventListener("click", () => {
  sessionStorage.removeItem(TOKEN_KEY);
  poll();
});

// A toggle does not bubble, so it is caught on its way down.
byId("streams").addEventListener("toggle", ({ target }) => {
  folds.set(target.dataset.key, target.open);
  render();
}, { capture: true });

document.addEventListener("visibilitychange", () => {
  if (!document.hidden && byId("sign-in").hidden) poll();
});

poll();
