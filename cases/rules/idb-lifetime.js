// @claim output "after a microtask: taken", "after a fetch: TransactionInactiveError"
const opening = indexedDB.open("lifetime");
opening.onupgradeneeded = () => opening.result.createObjectStore("notes");
opening.onsuccess = async () => {
  const notes = opening.result.transaction("notes", "readwrite").objectStore("notes");
  function write() {
    try {
      notes.put("text", 1);
      return "taken";
    } catch (error) {
      return error.name;
    }
  }
  await null;
  console.log("after a microtask:", write());
  await fetch("/profile");
  console.log("after a fetch:", write());
};
