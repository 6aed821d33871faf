import { ask } from './ask.js';
import { find, setToned } from './dom.js';
import { ago, timeOfDay } from './format.js';

/** After this long, an answer is marked as old. */
const FRESH_MS = 10_000;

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
  /** 0 while there is no answer. */
  let answeredAt = 0;
  const showAge = () => {
    const [time, age] = [`Answered at ${timeOfDay(answeredAt)}`, Date.now() - answeredAt];
    const isOld = age >= FRESH_MS;
    const text = isOld ? `${time}, ${ago(age)}. It may be out of date; explain again.` : `${time}.`;
    setToned(find('#answered-at'), { text: answeredAt ? text : '', tone: answeredAt && isOld ? 'warn' : undefined });
  };
  setInterval(showAge, 1000);
  find('#dismiss').addEventListener('click', () => {
    latest++;
    output.textContent = '';
    find('button', form).focus();
  });
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    const turn = ++latest;
    /** @type {(text: string, tone: string, at?: number) => void} */
    const show = (text, tone, at = 0) => {
      if (turn !== latest) return;
      output.textContent = text;
      output.dataset.tone = tone;
      answeredAt = at;
      showAge();
    };
    show('Asking the proxy…', '');
    explain(form).then(
      (text) => show(text, '', Date.now()),
      (error) => show(error.message, 'bad'),
    );
  });
}
