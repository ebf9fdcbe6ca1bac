export const zlib = {};
