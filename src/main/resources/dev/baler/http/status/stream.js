// One stream's card, from its state as docs/http.md describes it.

/** The same allowances as in the alerts. */
const OVERDUE_SECONDS = 300;
const MANY_REJECTS_RATIO = 0.01;
const RECENT_MILLIS = 15 * 60_000;

const FIELDS_AT_FIRST = 5;
const REJECTS_AT_FIRST = 3;

function isOverdue({ events, settings }) {
  return events.oldestWaitingSeconds > settings.maxAgeSeconds + OVERDUE_SECONDS;
}

function isRejecting({ events }, now) {
  const recent = events.recentRejects.some((reject) => now - Date.parse(reject.received) < RECENT_MILLIS);
  return recent && events.rejected > MANY_REJECTS_RATIO * (events.accepted + events.rejected);
}

/** The worst that is true of it. */
function health(stream, now) {
  const { events, lastError, kafka, upkeep, warnings } = stream;
  if (lastError?.ongoing) return { tone: "bad", label: "Failing" };
  if (isOverdue(stream)) return { tone: "bad", label: "Overdue" };
  if (kafka?.lost) return { tone: "bad", label: "Records lost" };
  if (upkeep?.lastError?.ongoing) return { tone: "warn", label: "Upkeep failing" };
  if (isRejecting(stream, now)) return { tone: "warn", label: "Many rejects" };
  if (warnings.length) return { tone: "warn", label: "See advice" };
  if (!events.waiting && !events.acceptedPerSecond) return { tone: "idle", label: "Idle" };
  return { tone: "good", label: "Healthy" };
}

function streamCard(stream, now, openAtFirst) {
  const { tone, label } = health(stream, now);
  const summary = [
    h("div.name", h("h2", stream.name), h(`span.pill.${tone}`, label)),
    figures(stream, now),
  ];
  return fold("details.card.stream", stream.name, openAtFirst, summary, () => [
    notices(stream, now),
    h("div.panels", fileSizes(stream, now), fields(stream), rejects(stream, now)),
  ]);
}

function figures(stream, now) {
  const { events, files, kafka, settings } = stream;
  const figure = (name, value, note, tone = "plain") =>
    h("div", h("dt", name), h(`dd.value.${tone}`, value), h("dd.note", note));
  const waited = `oldest ${duration(events.oldestWaitingSeconds)} of ${duration(settings.maxAgeSeconds)}`;
  const rejectedShare = events.rejected / (events.accepted + events.rejected);
  const rejected = `${rejectedShare < 0.01 ? "under 1%" : percent(rejectedShare)} of all`;
  return h("dl.figures",
    figure("Events a second", rate(events.acceptedPerSecond), kafka ? `Kafka lag ${count(kafka.lag)}` : "in the last minute"),
    figure("Waiting", count(events.waiting), events.waiting > 0 && waited, isOverdue(stream) ? "bad" : "plain"),
    figure("Written", count(events.written), files.count > 0 && `in ${plural(files.count, "file")}, ${size(files.bytes)}`),
    figure("Rejected", count(events.rejected), events.rejected > 0 && rejected, isRejecting(stream, now) ? "warn" : "plain"));
}

function notices(stream, now) {
  const { events, lastError, kafka, upkeep, warnings } = stream;
  const notice = (tone, title, text) => h(`p.notice.${tone}`, h("strong", title), " ", h("bdi", text));
  const failure = (error, ongoingTone, title, pastTitle) =>
    error?.ongoing
      ? notice(ongoingTone, title, error.message)
      : error && notice("idle", `${pastTitle}, ${ago(error.at, now)}.`, error.message);
  return [
    failure(lastError, "bad", "Failing, and trying again.", "Last error"),
    isOverdue(stream) &&
      notice("bad", "Overdue.", `An event has waited ${duration(events.oldestWaitingSeconds)}, well past max-age.`),
    kafka?.lost > 0 &&
      notice("bad", "Records lost.", `Kafka deleted ${plural(kafka.lost, "record")} before Baler had published them.`),
    failure(upkeep?.lastError, "warn", "Upkeep is failing.", "Last upkeep error"),
    warnings.map((warning) => notice("warn", "Advice.", warning)),
  ];
}

function panel(title, aside, ...content) {
  return h("section", h("h3", title, h("span.note", aside)), content);
}

function fileSizes({ files, settings, upkeep }, now) {
  const most = Math.max(1, ...files.bySize.map((band) => band.count));
  const bars = files.bySize.map((band, index) => {
    const end = files.bySize[index + 1]?.fromBytes;
    const range = end ? `${size(band.fromBytes)} to ${size(end)}` : `over ${size(band.fromBytes)}`;
    const label = `${plural(band.count, "file")} of ${range}`;
    const tick = band.onTarget ? shortSize(settings.targetFileBytes) : end ? `<${shortSize(end)}` : "more";
    return h(band.onTarget ? "li.target" : "li", { title: label, "aria-label": label },
      h("span.column",
        band.count > 0 && [h("span.count", count(band.count)), h("span.bar", { style: `--height: ${band.count / most}` })]),
      h("span.tick", tick));
  });
  const onTarget = files.bySize.find((band) => band.onTarget).count;
  const triggers = Object.entries(files.byTrigger).sort((a, b) => b[1] - a[1]);
  const fact = (name, value) => [h("dt", name), h("dd", value)];
  return panel("File sizes", files.count ? `${percent(onTarget / files.count)} on target` : "no file yet",
    h("ol.histogram", bars),
    h("dl.facts",
      files.count > 0 && [
        fact("Average", size(files.bytes / files.count)),
        fact("Closed by", triggers.map(([trigger, n]) => `${trigger} ${count(n)}`).join(", ")),
        fact("Latest", `${size(files.recent[0].bytes)}, ${ago(files.recent[0].published, now)}`),
      ],
      upkeep?.filesMerged > 0 &&
        fact("Compacted", `${plural(upkeep.filesMerged, "file")} into ${count(upkeep.filesWritten)}`)));
}

/** Each field with its columns, if it has any. Those whose values went astray come first. */
function byField({ columns, values }) {
  const paths = new Map();
  const at = (path) => paths.get(path) ?? paths.set(path, { path, columns: [], siblings: 0, rescued: 0 }).get(path);
  for (const column of columns) at(column.path).columns.push(column);
  for (const [path, n] of Object.entries(values.siblings)) at(path).siblings = n;
  for (const [path, n] of Object.entries(values.rescued)) at(path).rescued = n;
  return [...paths.values()].sort((a, b) => b.siblings + b.rescued - a.siblings - a.rescued);
}

function fields(stream) {
  const all = byField(stream);
  if (!all.length) return panel("Columns", "shown once a file is written");
  const stray = (n) => (n ? h("td.number.warn", count(n)) : h("td.number.note", "–"));
  const row = ({ path, columns, siblings, rescued }) =>
    h("tr",
      h("td", columns.length
        ? columns.map(({ name, type }) => h("div", h("bdi.code", name), " ", h("span.note", type)))
        : h("bdi.code", path === "*" ? "(other fields)" : path)),
      stray(siblings),
      stray(rescued));
  const head = h("tr", h("th", "Name and type"), h("th.number", "In siblings"), h("th.number", "Rescued"));
  const rest = all.slice(FIELDS_AT_FIRST);
  return panel("Columns", count(stream.columns.length),
    h("table", h("thead", head), h("tbody", all.slice(0, FIELDS_AT_FIRST).map(row))),
    more(`${stream.name}/fields`, rest, () => h("div.scroll", h("table", h("tbody", rest.map(row))))));
}

function rejects({ name, events }, now) {
  if (!events.recentRejects.length) return false;
  const item = ({ reason, source, received, message }) =>
    h("li",
      h("span.code", reason),
      h("bdi", message),
      h("bdi.note", `${source}, ${ago(received, now)}`));
  const rest = events.recentRejects.slice(REJECTS_AT_FIRST);
  return panel("Recent rejects", `kept in _rejected/${name}`,
    h("ul.rejects", events.recentRejects.slice(0, REJECTS_AT_FIRST).map(item)),
    more(`${name}/rejects`, rest, () => h("ul.rejects", rest.map(item))));
}

function more(key, rest, content) {
  return rest.length > 0 && fold("details.more", key, false, `${count(rest.length)} more`, content);
}

