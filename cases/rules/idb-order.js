// @claim possible output "write", "first read", "second read"
// @claim possible output "write", "second read", "first read"
const opening = indexedDB.open("order");
opening.onupgradeneeded = () => opening.result.createObjectStore("notes");
opening.onsuccess = () => {
  const notes = (mode) => opening.result.transaction("notes", mode).objectStore("notes");
  notes("readwrite").put("text", 1).onsuccess = () => console.log("write");
  notes("readonly").get(1).onsuccess = () => console.log("first read");
  notes("readonly").get(1).onsuccess = () => console.log("second read");
};
