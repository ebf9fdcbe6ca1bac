// @connections 1
// @claim always "/a" before "/b"
// @claim always "/a" before "/c"
// @claim possible "/c" before "/b"
for (const path of ["/a", "/b", "/c"]) fetch(path).then(() => console.log(path));
