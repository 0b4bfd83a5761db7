// Replaces the package `debug`, which stdlib imports. It reads environment variables, which needs a permission in Deno.
module.exports = () => () => undefined;
