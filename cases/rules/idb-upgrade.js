// @claim output "versionchange", "blocked", "upgrade from 1"
indexedDB.open("upgrade", 1).onsuccess = ({ target: { result: old } }) => {
  old.onversionchange = () => console.log("versionchange");
  const request = indexedDB.open("upgrade", 2);
  request.onblocked = () => {
    console.log("blocked");
    old.close();
  };
  request.onupgradeneeded = (event) => console.log("upgrade from", event.oldVersion);
};
