// Holds every poll, with no timeout, until something is published.
const { promise: published, resolve } = Promise.withResolvers();

export default {
  async fetch(request) {
    if (request.url.endsWith("/publish")) resolve();
    await published;
    return new Response("news");
  },
};
