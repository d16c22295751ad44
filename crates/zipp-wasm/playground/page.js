// Runs each script in a new Worker, which is ended at the deadline whatever it is doing.

const [form, source, stop, deadline, status, output] = ['form', 'source', 'stop', 'deadline', 'status', 'output'].map(
  id => document.getElementById(id),
);
let worker, timer;

function finish(message) {
  worker?.terminate();
  worker = undefined;
  clearTimeout(timer);
  stop.disabled = true;
  status.textContent = message;
}

function print(text, stream) {
  if (output.lastChild?.className !== stream) {
    output.append(Object.assign(document.createElement('span'), { className: stream }));
  }
  output.lastChild.append(text);
}

function run() {
  finish('Running…');
  output.replaceChildren();
  stop.disabled = false;
  const seconds = deadline.valueAsNumber;
  const own = (worker = new Worker(new URL('worker.js', import.meta.url), { type: 'module' }));
  own.onerror = event => own === worker && finish(`The engine failed: ${event.message ?? 'it could not be loaded'}`);
  own.onmessage = ({ data }) => {
    if (own !== worker) return;
    // Loading the engine does not count toward the deadline.
    if (data.started) timer = setTimeout(finish, 1000 * seconds, `Stopped at the deadline of ${seconds} s`);
    if (data.text) print(data.text, data.stream);
    if (data.ended) finish(data.ended);
  };
  own.postMessage(source.value);
}

form.onsubmit = event => {
  event.preventDefault();
  run();
};
stop.onclick = () => finish('Stopped');
source.onkeydown = event => {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) form.requestSubmit();
};
