// Posts made-up clicks to a Baler of yours, at a fixed rate:
//
//   k6 run --no-usage-report -e URL=https://baler.example.com -e TOKEN=... loadtest/k6.js
//
// The events are really stored, so give them a stream of their own.
import { check } from 'k6';
import exec from 'k6/execution';
import http from 'k6/http';
import { Counter } from 'k6/metrics';

const {
  URL = 'http://127.0.0.1:8080',
  STREAM = 'k6',
  TOKEN = '',
  RATE = '100', // requests a second
  EVENTS = '100', // in each request
  DURATION = '1m',
  P99_MS = '250',
} = __ENV;

export const options = {
  summaryTrendStats: ['med', 'p(95)', 'p(99)', 'max'],
  scenarios: {
    post: {
      executor: 'constant-arrival-rate',
      rate: Number(RATE),
      duration: DURATION,
      preAllocatedVUs: 64,
      maxVUs: 512,
    },
  },
  thresholds: {
    checks: ['rate==1'],
    dropped_iterations: ['count==0'],
    http_req_duration: [`p(99)<${P99_MS}`],
  },
};

const accepted = new Counter('events_accepted');
const headers = TOKEN ? { Authorization: `Bearer ${TOKEN}` } : {};
const types = ['view', 'view', 'view', 'click', 'click', 'search', 'purchase'];
const countries = ['US', 'US', 'DE', 'GB', 'IN', 'BR', 'JP'];
const below = (limit) => Math.floor(Math.random() * limit);

function click(n, ts) {
  const user = below(200000);
  return JSON.stringify({
    n,
    ts,
    type: types[below(types.length)],
    user_id: user,
    url: `https://shop.example/products/${below(20000)}`,
    geo: { country: countries[user % countries.length] },
    duration_ms: below(30000),
  });
}

export default function () {
  const count = Number(EVENTS);
  const first = exec.scenario.iterationInTest * count;
  const now = new Date().toISOString();
  const body = Array.from({ length: count }, (_, i) => click(first + i, now)).join('\n');
  const reply = http.post(`${URL.replace(/\/$/, '')}/v1/streams/${STREAM}/events`, body, { headers });
  const stored = reply.status === 200 ? reply.json('accepted') : 0;
  accepted.add(stored);
  if (!check(stored, { 'every event is accepted': (n) => n === count }) && __ITER === 0) {
    console.warn(`${reply.status} ${reply.body || reply.error}`);
  }
}
