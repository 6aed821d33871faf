// The page's files are modules because only what `tsc` emits is shipped. No value from a manifest or a request is
// ever put in here: the script fills the templates with text.

export const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" fill="none" stroke="#3f83d6" stroke-width="2.5">
<circle cx="12" cy="12" r="7.5"/><path d="M0 12h24"/></svg>`;

const GAUGE = '<div class="gauge"><span class="figure"></span><span class="bar" aria-hidden="true"></span></div>';

const CHART = `<svg class="chart" preserveAspectRatio="none" aria-hidden="true"><path class="all"/><path class="failed"/></svg>`;

/** How far back the page can look, in seconds. The first is the default. */
export const WINDOWS: ReadonlyMap<number, string> = new Map([
  [300, 'Last 5 min'],
  [60, 'Last minute'],
  [15, 'Last 15 s'],
]);

const WINDOW_OPTIONS = [...WINDOWS].map(([seconds, name]) => `<option value="${seconds}">${name}</option>`).join('');

export const MARKUP = `<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>Plimsoll</title>
  <link rel="icon" href="page/icon.svg">
  <link rel="stylesheet" href="page/styles.css">
  <script type="module" src="page/main.js"></script>
</head>
<body>
<header id="top">
  <div class="strip">
    <h1><img src="page/icon.svg" alt="" width="22" height="22">Plimsoll</h1>
    <p id="replica" class="quiet"></p>
    <p id="state" role="status">Connecting</p>
    <select id="window" aria-label="Time window" autocomplete="off">${WINDOW_OPTIONS}</select>
    <button id="pause" type="button">Pause</button>
  </div>
  <p id="outage" role="alert" hidden></p>
</header>
<main>
  <noscript><p>This page needs JavaScript. <a href="snapshots">The snapshot</a> does not.</p></noscript>

  <p id="gaps" role="alert" data-tone="warn" hidden></p>

  <section id="problems" aria-label="Problems in the configuration" tabindex="0" hidden>
    <h2>Problems in the configuration</h2>
    <ul></ul>
  </section>

  <section id="recent" aria-labelledby="verdict">
    <div id="summary">
      <h2 id="verdict"></h2>
      <p id="figures" class="quiet"></p>
      ${CHART}
      <p id="axis" class="quiet"><span id="from"></span><span id="peak"></span><span id="to"></span></p>
    </div>
    <div id="errors" class="scroller" role="region" aria-label="Errors by cause" tabindex="0">
      <table>
        <thead><tr>
          <th scope="col" class="cause">Errors by cause</th>
          <th scope="col" class="place">Where</th>
          <th scope="col" class="count">Requests</th>
          <th scope="col" class="ago">Last seen</th>
        </tr></thead>
        <tbody></tbody>
      </table>
      <p class="none quiet">No errors</p>
    </div>
    <div id="failures" class="scroller" role="region" aria-label="Latest failures" tabindex="0">
      <table>
        <thead><tr>
          <th scope="col" class="cause">Latest failures <span id="held" hidden>· held while you are here</span></th>
          <th scope="col" class="place">Service and pod</th>
          <th scope="col" class="request">Request</th>
          <th scope="col" class="id">Request id</th>
          <th scope="col" class="time">Time</th>
        </tr></thead>
        <tbody></tbody>
      </table>
      <p class="none quiet">No failures</p>
    </div>
  </section>

  <section id="replicas" class="scroller" aria-label="Replicas" tabindex="0" hidden>
    <table>
      <thead><tr>
        <th scope="col" class="cause">Replicas</th>
        <th scope="col" class="state">State</th>
        <th scope="col" class="version">Snapshot</th>
        <th scope="col" class="open">In flight</th>
        <th scope="col" class="sent">Requests</th>
        <th scope="col" class="failing">Errors</th>
        <th scope="col" class="remarks">Differences</th>
      </tr></thead>
      <tbody></tbody>
    </table>
  </section>

  <section id="explain" aria-labelledby="explain-title">
    <h2 id="explain-title">Explain a request <span class="quiet">Nothing is sent to a backend.</span></h2>
    <form autocomplete="off" spellcheck="false" autocapitalize="off">
      <label>Method <input name="method" placeholder="GET"></label>
      <label>URL <input name="url" required inputmode="url" placeholder="http://shop.example/orders"></label>
      <label>Headers, one a line <textarea name="headers" rows="1" placeholder="name: value"></textarea></label>
      <label>Source IP <input name="sourceIp" placeholder="Optional"></label>
      <button>Explain</button>
    </form>
    <pre id="explanation" aria-live="polite"></pre>
    <p id="answered"><span id="answered-at"></span> <button id="dismiss" type="button">Hide the answer</button></p>
  </section>

  <section id="overview" aria-labelledby="services-title">
    <div class="toolbar">
      <h2 id="services-title">Services</h2>
      <p id="totals" class="quiet"></p>
      <p id="troubled" class="trouble" hidden></p>
      <input id="filter" type="search" aria-label="Filter" spellcheck="false" autocomplete="off"
        placeholder="Filter by Service, pod, health, status or cause">
    </div>
    <div id="services"></div>
    <p id="nothing" role="status"></p>
    <nav id="pages" aria-label="Pages" hidden>
      <button id="previous" type="button">Previous</button>
      <span id="page"></span>
      <button id="next" type="button">Next</button>
    </nav>
    <p id="legend" class="quiet"></p>
  </section>
</main>

<template id="service">
  <article class="service">
    <div class="about">
      <h3><span class="namespace quiet"></span><span class="name"></span></h3>
      <p class="troubles"></p>
      <p class="policy quiet"></p>
      <p class="features"></p>
      <div class="breaker meter"><span class="quiet">Breaker</span>${GAUGE}</div>
      <p class="scope quiet"></p>
      <div class="adaptive meter"><span class="quiet">Adaptive limit</span>${GAUGE}</div>
      <p class="baseline quiet"></p>
      <div class="queue meter"><span class="quiet">Queue</span>${GAUGE}</div>
      <div class="splits"></div>
    </div>
    <div class="detail">
      <div class="recent"><div><p class="figures"></p><ul class="causes"></ul></div>${CHART}</div>
      <div class="ports"></div>
    </div>
  </article>
</template>

<template id="port">
  <div class="port">
    <table>
      <thead><tr>
        <th scope="col" class="heading"></th>
        <th scope="col" class="health-title">Health</th>
        <th scope="col" class="in-flight">In flight</th>
        <th scope="col" class="requests">Requests</th>
        <th scope="col" class="errors">Errors</th>
        <th scope="col" class="latency">p50 / p99</th>
        <th scope="col" class="traffic">Share</th>
        <th scope="col" class="ring">Ring</th>
      </tr></thead>
      <tbody></tbody>
    </table>
    <p class="dns quiet"></p>
    <p class="note quiet"></p>
    <button class="fold" type="button"></button>
  </div>
</template>

<template id="endpoint">
  <tr>
    <th scope="row"><span class="name"></span> <span class="address quiet"></span><p class="pod-causes quiet"></p></th>
    <td class="health"></td>
    <td class="in-flight">${GAUGE}</td>
    <td class="requests"></td>
    <td class="errors"></td>
    <td class="latency"></td>
    <td class="traffic">${GAUGE}</td>
    <td class="ring">${GAUGE}</td>
  </tr>
</template>

<template id="split">
  <div class="split"><div class="meter"><span class="quiet">Split</span>${GAUGE}</div><p class="rule quiet"></p></div>
</template>

<template id="error">
  <tr>
    <th scope="row" class="cause"><span class="status"></span> <span class="text"></span> <code class="quiet"></code></th>
    <td class="place"><button type="button"></button><span></span></td>
    <td class="count"></td>
    <td class="ago"></td>
  </tr>
</template>

<template id="failure">
  <tr>
    <th scope="row" class="cause"><span class="status"></span> <span class="text"></span> <span class="more quiet"></span></th>
    <td class="place"><span class="owner"></span> <span class="pod"></span> <span class="replica quiet"></span></td>
    <td class="request"></td>
    <td class="id"></td>
    <td class="time"></td>
  </tr>
</template>

<template id="replica-row">
  <tr>
    <th scope="row" class="cause"><span class="name"></span> <span class="address quiet"></span></th>
    <td class="state"></td>
    <td class="version" data-label="Snapshot"></td>
    <td class="open" data-label="In flight"></td>
    <td class="sent" data-label="Requests"></td>
    <td class="failing" data-label="Errors"></td>
    <td class="remarks"></td>
  </tr>
</template>

<template id="cause">
  <li><span class="status"></span> <span class="text"></span> <span class="more quiet"></span></li>
</template>

<template id="problem"><li></li></template>
<template id="feature"><span class="feature"></span></template>
<template id="trouble"><span class="trouble"></span></template>
</body>
</html>
`;
