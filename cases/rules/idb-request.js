// @claim output "written", "read draft"
const opening = indexedDB.open("requests");
opening.onupgradeneeded = () => {
  const notes = opening.result.createObjectStore("notes");
  const note = { text: "draft" };
  notes.put(note, 1).onsuccess = () => console.log("written");
  note.text = "final";
  notes.get(1).onsuccess = (event) => console.log("read", event.target.result.text);
};
