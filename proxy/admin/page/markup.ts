// The page's files are modules because only what `tsc` emits is shipped. No value from a manifest or a request is
// ever put in here: the script fills the templates with text.

export const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" fill="none" stroke="#3f83d6" stroke-width="2.5">
<circle cx="12" cy="12" r="7.5"/><path d="M0 12h24"/></svg>`;

const GAUGE = '<div class="gauge"><span class="figure"></span><span class="bar" aria-hidden="true"></span></div>';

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
    <button id="pause" type="button">Pause</button>
  </div>
  <p id="outage" role="alert" hidden></p>
</header>
<main>
  <noscript><p>This page needs JavaScript. <a href="snapshots">The snapshot</a> does not.</p></noscript>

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
    <button id="dismiss" type="button">Hide the answer</button>
  </section>

  <section id="overview" aria-labelledby="services-title">
    <div class="toolbar">
      <h2 id="services-title">Services</h2>
      <p id="totals" class="quiet"></p>
      <p id="troubled" class="trouble" hidden></p>
      <input id="filter" type="search" aria-label="Filter" spellcheck="false" autocomplete="off"
        placeholder="Filter by Service, policy, pod or address">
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
      <p class="policy quiet"></p>
      <p class="features"></p>
      <div class="breaker meter"><span class="quiet">Breaker</span>${GAUGE}</div>
      <p class="scope quiet"></p>
      <div class="adaptive meter"><span class="quiet">Adaptive limit</span>${GAUGE}</div>
      <p class="baseline quiet"></p>
      <div class="queue meter"><span class="quiet">Queue</span>${GAUGE}</div>
      <p class="troubles"></p>
    </div>
    <div class="ports"></div>
  </article>
</template>

<template id="port">
  <div class="port">
    <table>
      <thead><tr>
        <th scope="col" class="heading"></th>
        <th scope="col">Health</th>
        <th scope="col">In flight</th>
        <th scope="col">Traffic <span class="rate"></span></th>
        <th scope="col" class="measure"></th>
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
    <th scope="row"><span class="name"></span> <span class="address quiet"></span></th>
    <td class="health"></td>
    <td class="in-flight">${GAUGE}</td>
    <td class="traffic">${GAUGE}</td>
    <td class="ring">${GAUGE}</td>
  </tr>
</template>

<template id="feature"><span class="feature"></span></template>
<template id="trouble"><span class="trouble"></span></template>
</body>
</html>
`;
