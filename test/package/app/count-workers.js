// Preloaded with --import. Prints the number of workers that the script started.
let workerCount = 0;
process.on('worker', () => workerCount++);
process.on('exit', () => console.log(workerCount));
