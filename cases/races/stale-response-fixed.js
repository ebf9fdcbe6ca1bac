// Each search remembers its number, and drops its answer if a later one has started.
// @claim output "showing /search/cats"
let shown;
let latest = 0;

async function search(term) {
  const mine = ++latest;
  const response = await fetch(`/search/${term}`);
  const { url } = await response.json();
  if (mine === latest) shown = url;
}

Promise.all([search("cat"), search("cats")]).then(() => console.log("showing", shown));
