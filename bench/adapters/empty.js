// The baseline for first-result.js: the time that Node alone takes to print a line.
console.log(0);
