import { once } from 'node:events';
import { closeSync, copyFileSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { stringify } from 'yaml';
import { pathWith } from '../hack/tool.ts';
import { Bench } from '../operator/testing/replica.ts';
import { createLogger } from '../platform/log.ts';
import { freePort } from '../platform/testing/free-port.ts';
import { until } from '../platform/testing/until.ts';
import { samplesOf } from '../proxy/telemetry/testing/scrape.ts';
import { startPod, startRawPod } from '../proxy/testing/backends.ts';
import { startGateway } from '../proxy/testing/gateway.ts';
import { answerInTurn, overload } from '../proxy/testing/overload.ts';
import { cluster, hashBy, limit, route, routeFilter, rule, sticky } from '../proxy/testing/snapshots.ts';
import { closed, dial, streamRoute } from '../proxy/testing/streams.ts';
import { teardown } from '../proxy/testing/teardown.ts';
import { createWebhookApp, WEBHOOK_PATH } from '../webhook/app.ts';
import { renderChart, template } from './support/chart.ts';
import { attempt, run } from './support/command.ts';

const ENABLED = {
  serviceMonitor: { enabled: true },
  prometheusRule: { enabled: true },
  grafanaDashboard: { enabled: true },
};

async function render(values) {
  const { objects, ofKind } = await renderChart(values);
  return {
    rules: ofKind('PrometheusRule')[0]?.spec,
    dashboard: objects.find(({ metadata }) => metadata.labels?.grafana_dashboard === '1')?.data['plimsoll.json'],
    podLabels: ofKind('PodMonitor')[0]?.spec.podTargetLabels,
  };
}

/** A real proxy's, after a little of everything has happened to it. */
async function proxyExposition() {
  const [port, accessLogFd] = [await freePort(), openSync(devNull, 'w')];
  const policy = {
    ...sticky(),
    ...limit(1),
    ...hashBy('Header', 'x-key'),
    outlierDetection: { consecutive5xx: 5 },
    retryConstraint: {},
  };
  const busy = await startPod('busy', answerInTurn());
  const entries = [
    route([
      rule({ a: 1 }),
      rule({ broken: 1 }, { prefix: '/broken' }),
      rule({ none: 1 }, { prefix: '/none' }),
      rule({ busy: 1 }, { prefix: '/busy' }),
    ]),
    {
      ...cluster('busy', [busy], { circuitBreaker: { adaptive: true, queue: { maxWait: '10ms' } } }),
      prefersSameZone: true,
    },
    cluster('none', []),
    routeFilter('limit', { rateLimit: { requests: 1, perMs: 1000, burst: 1, scope: 'Gateway' } }),
    cluster('a', [await startPod('a')], policy),
    cluster('broken', [await startRawPod('broken', (socket) => socket.once('data', () => socket.destroy()))]),
    cluster('shared', [], { circuitBreaker: { maxInflightRequests: 1, scope: 'Gateway' } }),
    { name: 'tcp', port, protocol: 'TCP' },
    streamRoute('tcp', { shared: 1 }),
  ];
  const gateway = await startGateway(entries, { accessLog: true, accessLogFd });
  try {
    gateway.proxy.metrics.onSnapshotConfirmed();
    await Promise.all([gateway.send('/'), gateway.send('/broken'), gateway.send('/none'), closed(dial(port))]);
    const exposition = async () => (await gateway.probe('/metrics')).text();
    return await overload(gateway, '/busy', async () => {
      const text = await exposition();
      return /^plimsoll_adaptive_limit\{/m.test(text) && /^plimsoll_queue_wait_seconds_count/m.test(text) && text;
    });
  } finally {
    await teardown();
    closeSync(accessLogFd);
  }
}

/** A real control plane's and webhook's, after a failed list, a status write and an admission. */
async function operatorExposition() {
  const bench = await Bench.start();
  let refusals = 1;
  bench.api.intercept = ({ verb, path }) => verb === 'list' && path.endsWith('/httproutes') && refusals-- > 0 && 500;
  const replica = await bench.leader();
  const webhook = createWebhookApp(createLogger('silent'), replica.metrics.onAdmission).listen(0, '127.0.0.1');
  try {
    await once(webhook, 'listening');
    await fetch(`http://127.0.0.1:${webhook.address().port}${WEBHOOK_PATH}`, { method: 'POST' });
    await until(() => replica.metric('status_writes_total'));
    return await replica.metrics.registry.metrics();
  } finally {
    webhook.close();
    await bench.stop();
  }
}

const all = (text, pattern) => [...text.matchAll(pattern)].map((match) => match.slice(1));

describe("the chart's dashboard and alerts", () => {
  let folder, chart, expositions, samples, alerts, panelQueries;

  before(async () => {
    process.env.PATH = pathWith('helm', 'promtool');
    folder = mkdtempSync(join(tmpdir(), 'plimsoll-monitoring-'));
    chart = await render(ENABLED);
    expositions = [await proxyExposition(), await operatorExposition()];
    samples = expositions.flatMap(samplesOf);
    alerts = chart.rules.groups.flatMap(({ rules }) => rules);
    panelQueries = JSON.parse(chart.dashboard).panels.flatMap(({ targets }) => targets);
  });
  after(() => rmSync(folder, { recursive: true }));

  /** What a query, and the text that goes with its result, ask for that is not served. */
  function unserved(query, text = '') {
    const added = ['namespace', 'pod', ...chart.podLabels.map((label) => label.replace(/\W/g, '_'))];
    const isAdded = (name, label) => added.includes(label) && !name.startsWith('plimsoll_operator_');
    const selectors = all(query, /(plimsoll_\w+)(?:\{(.*?)\})?/g);
    const faults = selectors.length > 0 ? [] : [`no metric in ${query}`];
    const grouping = all(query, /by \((.*?)\)|, (\w+)\)$/g).flatMap(([list, one]) => one ?? list.split(', '));
    const shown = all(text, /\$labels\.(\w+)|\{\{(\w+)\}\}/g).map(([a, b]) => a ?? b);
    for (const [name, matchers = ''] of selectors) {
      const series = samples.filter((sample) => sample.name === name).map(({ labels }) => labels);
      if (series.length === 0) faults.push(name);
      const has = (label, pattern = '.*') =>
        series.some((labels) => label in labels && new RegExp(`^(?:${pattern})$`).test(labels[label]));
      const wanted = [...all(matchers, /(\w+)=~?"(.*?)"/g), ...[...grouping, ...shown].map((label) => [label])];
      for (const [label, value] of wanted) {
        if (!isAdded(name, label) && !has(label, value?.startsWith('$') ? '.*' : value))
          faults.push(`${name} ${label}`);
      }
    }
    return faults;
  }

  it('are there on request only, less the alerts that are disabled', async () => {
    expect(await render({})).to.include({ rules: undefined, dashboard: undefined });
    const without = (name) => ({ prometheusRule: { enabled: true, disabledAlerts: [name] } });
    const { rules } = await render(without('PlimsollNoLeader'));
    expect(rules.groups.flatMap((group) => group.rules)).to.eql(
      alerts.filter(({ alert }) => alert !== 'PlimsollNoLeader'),
    );
    expect((await template(without('NoLeader'))).stderr).to.include('NoLeader is not an alert');
  });

  it('use only metrics, labels and label values that are served', () => {
    const variables = JSON.parse(chart.dashboard).templating.list.filter(({ type }) => type === 'query');
    expect([
      ...alerts.flatMap(({ expr, annotations }) => unserved(expr, JSON.stringify(annotations))),
      ...panelQueries.flatMap(({ expr, legendFormat }) => unserved(expr, legendFormat)),
      ...variables.flatMap(({ query }) => unserved(query)),
    ]).to.eql([]);
    const wrong = 'sum by (route) (plimsoll_endpoints{state="up"}) / plimsoll_nothing';
    expect(unserved(wrong)).to.include.members([
      'plimsoll_endpoints route',
      'plimsoll_endpoints state',
      'plimsoll_nothing',
    ]);
  });

  it('rest on metrics that pass promtool, and are all in the manual', async () => {
    for (const exposition of expositions) await run('promtool', ['check', 'metrics'], exposition);
    const manual = ['observability', 'operations'].map((page) => readFileSync(`docs/${page}.md`, 'utf8')).join('');
    const names = all(expositions.join(''), /^# TYPE plimsoll_(?:operator_)?(\w+)/gm).flat();
    const undocumented = [...names, ...alerts.map(({ alert }) => alert)].filter(
      (name) => !manual.includes(`| \`${name}`),
    );
    expect(undocumented).to.eql([]);
  });

  it('have queries that promtool accepts, and alerts that fire when they should', async () => {
    const [rules, panels, tests] = ['alerts.yaml', 'panels.yaml', 'tests.yaml'].map((name) => join(folder, name));
    const recorded = panelQueries.map(({ expr }, index) => ({
      record: `panel:query${index}`,
      expr: expr.replaceAll('$__rate_interval', '1m'),
    }));
    writeFileSync(rules, stringify(chart.rules));
    writeFileSync(panels, stringify({ groups: [{ name: 'panels', rules: recorded }] }));
    copyFileSync('e2e/alerts.test.yaml', tests);
    await run('promtool', ['check', 'rules', rules, panels]);
    const { ok, stdout, stderr } = await attempt('promtool', ['test', 'rules', tests]);
    expect(ok, stdout + stderr).to.equal(true);
    for (const { alert } of alerts) expect(readFileSync(tests, 'utf8')).to.include(`alertname="${alert}"`);
  });
});
