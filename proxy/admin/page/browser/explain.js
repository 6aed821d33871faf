import { ask } from './ask.js';
import { find } from './dom.js';

/** @param {string} line */
function headerOf(line) {
  const colon = line.indexOf(':');
  if (colon < 1) throw new Error(`Write the header “${line}” as name: value.`);
  return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
}

/** @param {HTMLFormElement} form */
async function explain(form) {
  /** @param {string} name */
  const field = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name)).value.trim() || undefined;
  const headers = field('headers')?.match(/\S.*/g)?.map(headerOf);
  return ask('explain', {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'text/plain' },
    body: JSON.stringify({ url: field('url'), method: field('method'), headers, sourceIp: field('sourceIp') }),
  });
}

export function startExplainForm() {
  const form = /** @type {HTMLFormElement} */ (find('#explain form'));
  const output = find('#explanation');
  let latest = 0;
  find('#dismiss').addEventListener('click', () => {
    latest++;
    output.textContent = '';
    find('button', form).focus();
  });
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    const turn = ++latest;
    /** @type {(text: string, tone: string) => void} */
    const show = (text, tone) => {
      if (turn !== latest) return;
      output.textContent = text;
      output.dataset.tone = tone;
    };
    show('Asking the proxy…', '');
    explain(form).then(
      (text) => show(text, ''),
      (error) => show(error.message, 'bad'),
    );
  });
}
