// Replaces stdlib's feature detection of generators, which calls `eval` and so violates a Content-Security-Policy.
module.exports = () => true;
