// @claim output "script", "created", "first", "second"
const first = indexedDB.open("notes");
first.onupgradeneeded = () => console.log("created");
first.onsuccess = () => console.log("first");
indexedDB.open("notes").onsuccess = () => console.log("second");
console.log("script");
