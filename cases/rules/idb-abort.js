// @claim output "added", "ConstraintError", "abort", "0 notes"
const opening = indexedDB.open("abort");
opening.onupgradeneeded = () => opening.result.createObjectStore("notes");
opening.onsuccess = () => {
  const store = (mode) => opening.result.transaction("notes", mode).objectStore("notes");
  const notes = store("readwrite");
  notes.add("one", 1).onsuccess = () => console.log("added");
  notes.add("two", 1).onerror = (event) => console.log(event.target.error.name);
  notes.transaction.onabort = () => console.log("abort");
  store("readonly").count().onsuccess = (event) => console.log(event.target.result, "notes");
};
