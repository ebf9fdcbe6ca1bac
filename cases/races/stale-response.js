// A search box shows whichever answer comes last, which need not be the last one asked for.
// @refuted output "showing /search/cats"
let shown;

async function search(term) {
  const response = await fetch(`/search/${term}`);
  shown = (await response.json()).url;
}

Promise.all([search("cat"), search("cats")]).then(() => console.log("showing", shown));
