// @claim output "popstate", "now at #top", "hashchange"
onpopstate = () => console.log("popstate");
onhashchange = () => console.log("hashchange");
location.hash = "top";
console.log("now at", location.hash);
