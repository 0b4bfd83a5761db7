export default {
  testMatch: ['**/jest.test.js'],
  transform: {
    '\\.m?js$': ['babel-jest', { presets: [['@babel/preset-env', { targets: { node: 'current' } }]] }],
  },
  // Observable Plot and its dependencies are ES modules too.
  transformIgnorePatterns: [
    '/node_modules/(?!(scree|@observablehq|d3.*|internmap|delaunator|robust-predicates|isoformat)/)',
  ],
  // Installs the fake timers before scree is imported.
  fakeTimers: { enableGlobally: true },
};
