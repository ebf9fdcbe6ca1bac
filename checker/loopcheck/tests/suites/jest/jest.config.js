module.exports = { clearMocks: true, testTimeout: 200 };
