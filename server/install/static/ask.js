// Written by `refold init`. It passes each event to refold, and on any failure changes nothing.
import { execFile } from "node:child_process";

const [program, ...words] = COMMAND;

const ask = (event, cwd) =>
  new Promise((resolve, reject) => {
    const options = { cwd, timeout: 60000, maxBuffer: 1 << 28, windowsHide: true };
    const child = execFile(program, words, options, (error, reply) => (error ? reject(error) : resolve(reply)));
    child.stdin.on("error", reject).end(JSON.stringify(event));
  })
    .then(JSON.parse)
    .catch(() => ({}));

