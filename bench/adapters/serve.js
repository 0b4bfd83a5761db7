// The entry point of a Node runner. Its argument is the path of an adapter, relative to bench/.
import { createInterface } from 'node:readline';
import { createDispatcher } from './host.js';
import { loadMatrix } from './matrix-file.js';

const dispatch = createDispatcher(await import(`../${process.argv[2]}`), loadMatrix);

for await (const line of createInterface({ input: process.stdin })) {
  try {
    console.log(JSON.stringify({ result: await dispatch(JSON.parse(line)) }));
  } catch (error) {
    console.log(JSON.stringify({ error: String(error) }));
  }
}
// A peer's threads would keep the process alive.
process.exit();
