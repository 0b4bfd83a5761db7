export default { transform: {}, testMatch: ['**/jest.test.js', '**/require.test.cjs'] };
